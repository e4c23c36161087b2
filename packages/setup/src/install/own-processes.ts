import { realpath } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { statIfPresent } from '@agent-cpr/files';
import { allPids, commandLineOf, packageRoot, processAgeMs, readProcess, workingFolderOf } from '@agent-cpr/proc';
import type { ProcessId } from '@agent-cpr/proc';

const SCRIPT = /^(.*)\/(?:bin\/(cpr|agent-cpr)|dist\/launch)\.cjs$/s;
const VALUE = { type: 'string' } as const;
/** Those that may stand before the name of a command. */
const GLOBAL_FLAGS = { timeout: VALUE, nats: VALUE, config: VALUE, as: VALUE };

export interface OwnCommand {
  /** The folder of the package. */
  root: string;
  /** Such as `agent-cpr`, `agent-cpr --once`, `worker` or `cpr up`. A service has one name, however it was started. */
  program: string;
}

export type OwnProcess = OwnCommand & ProcessId;

/** What a script of any copy of this package runs with these arguments. Undefined for another script. */
export function parseOwnCommand([script = '', ...args]: readonly string[]): OwnCommand | undefined {
  const [, root, executable] = SCRIPT.exec(script) ?? [];
  if (root === undefined) return undefined;
  if (executable === 'agent-cpr') return { root, program: args.includes('--once') ? 'agent-cpr --once' : executable };
  const [first = '', second = ''] = parseArgs({ args, options: GLOBAL_FLAGS, strict: false }).positionals;
  if (!executable) return { root, program: first };
  return { root, program: first === 'serve' ? second : `cpr ${first}` };
}

export async function readOwnProcess(pid: number): Promise<OwnProcess | undefined> {
  const entry = readProcess(pid);
  const [node = '', ...words] = await commandLineOf(pid);
  if (!entry || !(basename(node).startsWith('node') || node === process.execPath)) return undefined;
  const [typed = '', ...args] = words.slice(words.findIndex((word) => !word.startsWith('-')));
  const script = resolve((await workingFolderOf(pid)) ?? '/', typed);
  const command = parseOwnCommand([await realpath(script).catch(() => script), ...args]);
  return command && { ...command, pid, startTicks: entry.startTicks };
}

/** This account's other processes that run any copy of this package. */
export async function ownProcesses(): Promise<OwnProcess[]> {
  const ofThisAccount = async (pid: number): Promise<OwnProcess | undefined> =>
    (await statIfPresent(`/proc/${pid}`))?.uid === process.getuid?.() ? readOwnProcess(pid) : undefined;
  return (await Promise.all(otherPids().map(ofThisAccount))).filter((own) => own !== undefined);
}

export const otherPids = (): number[] => allPids().filter((pid) => pid !== process.pid);

/**
 * Whether it was started from another folder than this command, or before the files here were put in place.
 * Two builds can share a version number, and npm may keep a file's modification time, so this goes by the change time.
 */
export async function runsOtherCode(own: OwnProcess): Promise<boolean> {
  if (own.root !== packageRoot()) return true;
  const launcher = await statIfPresent(join(own.root, 'dist', 'launch.cjs'));
  // An age below zero comes of a clock that was set back, and says nothing.
  const ageMs = Date.now() - Math.floor(launcher?.ctimeMs ?? Date.now());
  return ageMs >= 0 && ageMs < processAgeMs(own);
}

export async function unitRunsOtherCode({ mainPid }: { mainPid: number | undefined }): Promise<boolean> {
  const own = mainPid === undefined ? undefined : await readOwnProcess(mainPid);
  return own !== undefined && runsOtherCode(own);
}
