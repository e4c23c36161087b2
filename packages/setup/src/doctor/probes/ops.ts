import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { meshFiles, readMesh, type Config } from '@agent-cpr/config';
import { gateFile } from '@agent-cpr/gates';
import { loadOpsSettings } from '@agent-cpr/ops';
import { messageOf } from '@agent-cpr/protocol';
import { doesGateAnswer, gatesHere, settingsOfGate } from '../../ops/gates.ts';
import { crewIdentities, gatesNamedIn, hasIdentity } from '../../ops/identities.ts';
import type { OpsFacts } from '../facts.ts';
import { observe } from './observe.ts';

export async function probeOps(config: Config, timeoutMs: number): Promise<OpsFacts | undefined> {
  const files = meshFiles(config);
  const file = process.env.CPR_OPS || join(files.folder, 'ops.yaml');
  const own = await gatesHere(config);
  const hasCrew = existsSync(file);
  if (!hasCrew && own.length === 0) return undefined;

  const faults: OpsFacts['faults'] = [];
  const note = (path: string, error: unknown): undefined =>
    void faults.push({ file: path, line: Number(/:(\d+): /.exec(messageOf(error))?.[1]) || undefined });
  const settings = hasCrew
    ? await loadOpsSettings(config, file, process.env).catch((error: unknown) => note(file, error))
    : undefined;
  for (const name of own)
    await settingsOfGate(config, name).catch((error: unknown) => note(gateFile(config.paths, name), error));

  const named = settings ? gatesNamedIn(settings) : [];
  const mesh = hasCrew ? await readMesh(files.record).catch(() => undefined) : undefined;
  const gates = await Promise.all(
    named.map(async (name) => ({
      name,
      answers: await observe(2 * timeoutMs, () => doesGateAnswer(config, name, timeoutMs)),
    })),
  );
  const missing = mesh && crewIdentities(config.name, named).flatMap((one) => (hasIdentity(mesh, one) ? [] : one.name));
  return { faults, missing, gates };
}
