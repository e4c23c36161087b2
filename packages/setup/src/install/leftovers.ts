import { basename, join, sep } from 'node:path';
import { expandPath, pathsFor, type Paths } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import {
  commandLineOf,
  controlGroupOf,
  environmentOf,
  findServer,
  KILL_WAIT_MS,
  ownProgram,
  pollUntil,
  readProcess,
  run,
  serviceAround,
  showUnit,
  signalProcess,
  sweepMarked,
  waitForExit,
  workingFolderOf,
  type ProcessId,
} from '@agent-cpr/proc';
import { ownServerConfig } from '../mesh/permissions.ts';
import { otherPids, ownProcesses } from './own-processes.ts';

/** In the order in which they are stopped: `cpr up` takes its own along, and results need an orchestrator and a server. */
const SERVICES = ['cpr up', 'web', 'gate', 'bridge', 'worker', 'orchestrator', 'agent-cpr', 'practice', 'nats-server'];
/** These end by themselves. A repair that was killed would leave the gateway down. */
const PASSING = ['task', 'agent-cpr --once', 'sweep'];
/** As in the worker's unit. */
const STOP_GRACE_MS = 45_000;
const SWEEP_TIMEOUT_MS = 60_000;
const JOURNAL_BYTES_MAX = 256 * 1024 * 1024;

export interface Leftover {
  pid: number;
  program: string;
  /** The unit that it belongs to, if any. */
  unit: string | null;
}

type Found = Leftover & ProcessId;

/** The services and repairs that work from this state folder, however they were started. */
export async function processesOf(paths: Paths): Promise<Found[]> {
  const found: Omit<Found, 'unit'>[] = [];
  for (const own of await ownProcesses())
    if ([...SERVICES, ...PASSING].includes(own.program) && (await worksFrom(own, paths.stateDir))) found.push(own);
  const serverConfig = await ownServerConfig({ paths });
  const server = serverConfig && (await findServer(serverConfig.file));
  if (server) found.push({ ...server, program: 'nats-server' });
  return Promise.all(found.map(async (one) => ({ ...one, unit: await unitLedBy(one.pid) })));
}

async function worksFrom({ pid, program }: { pid: number; program: string }, stateDir: string): Promise<boolean> {
  const env = (await environmentOf(pid)) ?? {};
  const isBelow = (path = ''): boolean => (path + sep).startsWith(stateDir + sep);
  // Any other practice gateway is somebody's gateway.
  if (program === 'practice') return isBelow(env.CPR_PRACTICE);
  if (program === 'sweep') return isBelow(env.CPR_SWEEP_JOURNAL);
  const CPR_HOME = env.CPR_HOME && expandPath(env.CPR_HOME, (await workingFolderOf(pid)) ?? '/', env);
  return Boolean(CPR_HOME ?? env.HOME) && isBelow(pathsFor({ ...env, CPR_HOME }).stateDir);
}

/** A terminal may run inside a service too, so only a unit's main process counts as the unit's. */
async function unitLedBy(pid: number): Promise<string | null> {
  const unit = await serviceAround(pid);
  return unit && (await showUnit(unit))?.mainPid === pid ? unit.name : null;
}

/**
 * Ends what works from these folders without a unit, and what a dead worker or bridge has left of its runs.
 * A repair gets `waitMs` to end by itself. A service under a unit of the user's own is left to them.
 */
export async function endLeftovers(paths: Paths, waitMs: number): Promise<{ stopped: Leftover[]; isSwept: boolean }> {
  const stopped: Leftover[] = [];
  let running = await processesOf(paths);
  for (const program of SERVICES)
    for (const found of running)
      if (found.program === program && !found.unit && (await end(found))) stopped.push(shown(found));
  const runs = (programs: string[]): boolean => running.some(({ program }) => programs.includes(program));
  const isQuiet = async (): Promise<boolean> => {
    running = await processesOf(paths);
    return !runs(PASSING);
  };
  await pollUntil(isQuiet, waitMs, 200);
  const areTurnsGone = runs(['bridge']) || (await sweepTurn(paths));
  const areRunsGone = runs(['worker']) || (await sweepRuns(paths));
  return { stopped, isSwept: areTurnsGone && areRunsGone };
}

/** Unlike `stopProcess`, it spares the process's children, among which may be the gateway. */
async function end(id: ProcessId): Promise<boolean> {
  if (!signalProcess(id, 'SIGTERM')) return false;
  signalProcess(id, 'SIGCONT');
  if (await waitForExit(id, STOP_GRACE_MS)) return true;
  signalProcess(id, 'SIGKILL');
  return waitForExit(id, KILL_WAIT_MS);
}

/** Does what the last worker's guard would have done, had systemd not killed both. Each worker sweeps for those before it. */
async function sweepRuns({ stateDir }: Paths): Promise<boolean> {
  const journal = join(stateDir, 'worker', 'journal.jsonl');
  const life = await lastValueIn(journal, 'life');
  if (!life) return true;
  const [node, ...args] = ownProgram('sweep');
  const env = { PATH: process.env.PATH, CPR_SWEEP: life, CPR_SWEEP_JOURNAL: journal };
  return (await run(node, args, { env, timeoutMs: SWEEP_TIMEOUT_MS })).ok;
}

async function sweepTurn({ stateDir }: Paths): Promise<boolean> {
  const token = await lastValueIn(join(stateDir, 'bridge', 'journal.jsonl'), 'token');
  return !token || sweepMarked(token);
}

async function lastValueIn(journal: string, key: string): Promise<string | undefined> {
  const text = (await readText(journal, JOURNAL_BYTES_MAX).catch(() => undefined))?.text ?? '';
  return [...text.matchAll(new RegExp(`"${key}":"([\\w-]+)"`, 'g'))].at(-1)?.[1];
}

/** What still works from these folders, and whatever else has outlived one of these units in its control group. */
export async function findLeftovers(paths: Paths, units: readonly string[]): Promise<Leftover[]> {
  const left = (await processesOf(paths)).map(shown);
  const manager = `user@${process.getuid?.() ?? 0}.service`;
  for (const pid of otherPids()) {
    const groups = (await controlGroupOf(pid)).split('/');
    const unit = groups.includes(manager) ? units.find((name) => groups.includes(name)) : undefined;
    if (!unit || left.some((known) => known.pid === pid) || readProcess(pid)?.condition === 'zombie') continue;
    const [program] = await commandLineOf(pid);
    if (program) left.push({ pid, program: basename(program), unit });
  }
  return left;
}

function shown({ pid, program, unit }: Leftover): Leftover {
  return { pid, program, unit };
}
