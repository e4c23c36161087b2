import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { callerOf, requireHostName } from './caller.ts';

export async function forget(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const host = requireHostName(command.args[0] ?? '');
  const { was_there } = await callerOf(await configOf(command), globals.timeout)('forget-ops', { host });
  if (!was_there)
    throw new MeshError('not_found', `The orchestrator has no facts from ${host}.`, {
      nextStep: `See the names with \`cpr facts show\`. If it is in the facts folder, delete ${host}.json there.`,
    });
  report(globals, { ok: true, host }, () => [`Forgot the facts that ${host} pushed.`]);
}
