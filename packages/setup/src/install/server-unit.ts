import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { meshFiles, readMesh, SERVER_UNIT, type Config } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { findSystemProgram, foreignEnvironment, isExecutable, listensOn, run } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import { needsRestart } from '../mesh/running-server.ts';
import { ensureNatsServer } from '../nats-server.ts';
import { listenersIn, requireFree } from './server-ports.ts';
import { unitText } from './template.ts';
import type { PlanContext, UnitPlan } from './units.ts';

const SERVER_CONFIG_BYTES_MAX = 16 * 1024 * 1024;
const CHECK_TIMEOUT_MS = 30_000;

/** Outside CPR_HOME, a mesh that `cpr up` made is not the config's: that may name the user's own server. */
export async function runsServer(config: Config): Promise<boolean> {
  const { serverConfig, record, folder } = meshFiles(config);
  if (!existsSync(serverConfig)) return false;
  const mesh = await readMesh(record).catch(() => undefined);
  return mesh?.made_by !== 'up' || dirname(config.paths.stateDir) === folder;
}

export function serverUnitText(program: string, config: Config): Promise<string> {
  return unitText(SERVER_UNIT, [program, '--config', meshFiles(config).serverConfig]);
}

export async function planServerUnit(context: PlanContext): Promise<UnitPlan> {
  const { config } = context.daemon;
  const { mainPid } = context.before;
  const file = meshFiles(config).serverConfig;
  const listeners = listenersIn((await readText(file, SERVER_CONFIG_BYTES_MAX))?.text ?? '');
  for (const listener of listeners) await requireFree(listener, mainPid, file);

  // Anyone may clear a cache, so a server that lives only there is run from a copy beside the state.
  const lasting = join(config.paths.stateDir, 'bin', 'nats-server');
  const hasCopy = isExecutable(lasting);
  const found =
    hasCopy && !findSystemProgram('nats-server') ? lasting : await ensureNatsServer(config.paths.cacheDir, context);
  const isCached = found.startsWith(config.paths.cacheDir + sep);
  await requireValid(found, file, config);

  const isServing = async (pid: number): Promise<boolean> =>
    (await Promise.all(listeners.map(({ port }) => listensOn(pid, port)))).every(Boolean);
  const copy = async (): Promise<() => Promise<void>> => {
    await writeAtomically(lasting, await readFile(found), 0o700);
    return () => rm(lasting, { force: true });
  };
  return {
    text: await serverUnitText(isCached ? lasting : found, config),
    mayKeepRunning:
      mainPid !== undefined && (await isServing(mainPid)) && !(await needsRestart(file, meshFiles(config).ca)),
    prepare: isCached && !hasCopy ? copy : undefined,
    isServing,
  };
}

async function requireValid(program: string, file: string, { secrets }: Config): Promise<void> {
  const { ok, stderr } = await run(program, ['-t', '--config', file], {
    env: foreignEnvironment(),
    timeoutMs: CHECK_TIMEOUT_MS,
  });
  if (!ok)
    throw new MeshError('config', `nats-server refuses ${file}. Nothing was changed.`, {
      log: createRedactor(secrets).lines(stderr.split('\n').slice(0, 5)),
      nextStep: 'Correct the file, and run `cpr install` again.',
    });
}
