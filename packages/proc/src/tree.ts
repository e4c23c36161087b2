import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { explain, MeshError, messageOf, systemCodeOf, timerDelay } from '@agent-cpr/protocol';
import type { Environment } from './environment.ts';
import { readProcess, type ProcessId } from './process-table.ts';
import { endTree } from './tree-end.ts';
import { MARK_VARIABLE, runningSessions } from './tree-members.ts';
import { LAUNCHED, launchLine, READ_LAUNCH_LINE, remedyFor, shellOf, type UserShell } from './tree-user.ts';

export interface TreeOptions {
  command: readonly string[];
  /** The whole environment. */
  env: Environment;
  cwd: string;
  input?: string;
  /** Unique to this run. Every process of the tree inherits it as CPR_MARK. */
  marker: string;
  runAs?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** What asks the program itself to stop. The rest of the tree gets SIGTERM. */
  stopSignal?: NodeJS.Signals;
  onStdout(text: string): void;
  onStderr(text: string): void;
  onStarted?(process: ProcessId): void;
}

export interface TreeResult {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  ending: 'exited' | 'timeout' | 'aborted' | 'not_started';
  /** Why it did not start, with the remedy; or that some process could not be ended. */
  error?: string;
}

type Child = ChildProcessByStdio<Writable | null, Readable, Readable>;

/** How long to go on reading a pipe that something outside the tree holds open. */
const DRAIN_MS = 250;
const REFUSAL_CHARS_MAX = 4096;

const notStarted = (error: string): TreeResult => ({ exitCode: null, signal: null, ending: 'not_started', error });

/** Runs a program, and however it ends, ends every process that it started. It does not throw. */
export async function runTree(options: TreeOptions): Promise<TreeResult> {
  const { command, cwd, input = '' } = options;
  try {
    const shell = options.runAs === undefined ? undefined : await shellOf(options.runAs);
    if (options.signal?.aborted) return { exitCode: null, signal: null, ending: 'aborted' };
    const env = { ...options.env, [MARK_VARIABLE]: options.marker };
    const [program = '', ...args] = shell ? [...shell, READ_LAUNCH_LINE] : command;
    const text = shell ? launchLine(command, env, cwd) + input : input;
    const child = spawn(program, args, {
      ...(shell ? { env: {}, cwd: '/' } : { env, cwd }),
      stdio: [text ? 'pipe' : 'ignore', 'pipe', 'pipe'],
      detached: true,
    }) as Child;
    if (child.pid === undefined) throw await new Promise<Error>((resolve) => child.once('error', resolve));
    // A program need not read its input.
    child.stdin?.on('error', () => undefined).end(text);
    return await supervise(child, child.pid, shell, options);
  } catch (error) {
    return notStarted(describeStartFailure(error, options));
  }
}

/** Ends what a dead worker left of a run. True when nothing remains. */
export async function sweepMarked(marker: string, runAs?: string): Promise<boolean> {
  try {
    return await endTree({ marker, shell: runAs === undefined ? undefined : await shellOf(runAs), known: [] });
  } catch (error) {
    // A user who does not exist runs nothing.
    return error instanceof MeshError && error.code === 'not_found';
  }
}

async function supervise(
  child: Child,
  pid: number,
  shell: UserShell | undefined,
  options: TreeOptions,
): Promise<TreeResult> {
  const root = { pid, startTicks: readProcess(pid)?.startTicks ?? 0, startedMs: performance.now() };
  runningSessions.add(pid);
  const closed = new Promise((resolve) => child.once('close', resolve));
  const launch = relayOutput(child, shell ? undefined : root, options);
  let abort = (): void => undefined;
  let timer: NodeJS.Timeout | undefined;
  const ending = await new Promise<TreeResult['ending']>((resolve) => {
    child.once('exit', () => resolve('exited'));
    timer = setTimeout(resolve, timerDelay(options.timeoutMs), 'timeout');
    abort = () => resolve('aborted');
    if (options.signal?.aborted) abort();
    options.signal?.addEventListener('abort', abort);
  });
  clearTimeout(timer);
  options.signal?.removeEventListener('abort', abort);

  const main = { pid: launch.pid ?? pid, signal: options.stopSignal ?? 'SIGTERM' };
  const isGone = await endTree({ marker: options.marker, shell, root, known: [] }, main);
  runningSessions.delete(pid);
  // setImmediate lets a stalled event loop read what is in the pipes first.
  await Promise.race([closed, new Promise((resolve) => (timer = setTimeout(() => setImmediate(resolve), DRAIN_MS)))]);
  clearTimeout(timer);
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe?.destroy();

  if (launch.pid === undefined && ending === 'exited') return notStarted(describeRefusal(launch.stderr, options));
  const result = { exitCode: child.exitCode, signal: child.signalCode, ending };
  return isGone ? result : { ...result, error: `Some processes of the run could not be ended (session ${pid}).` };
}

/** Passes output on from the moment the program runs. Under another user, sudo and the shell speak before it. */
function relayOutput(
  child: Child,
  running: ProcessId | undefined,
  options: TreeOptions,
): { pid?: number; stderr: string } {
  const launch: { pid?: number; stdout: string; stderr: string } = { stdout: '', stderr: '' };
  const begin = ({ pid, startTicks }: ProcessId): void => {
    launch.pid = pid;
    options.onStarted?.({ pid, startTicks });
  };
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (launch.pid !== undefined) options.onStderr(text);
    else if (launch.stderr.length < REFUSAL_CHARS_MAX) launch.stderr += text;
  });
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    if (launch.pid !== undefined) return options.onStdout(text);
    launch.stdout = launch.stdout.slice(-REFUSAL_CHARS_MAX) + text;
    const match = LAUNCHED.exec(launch.stdout);
    if (!match) return;
    const pid = Number(match[1]);
    begin(readProcess(pid) ?? { pid, startTicks: 0 });
    const rest = launch.stdout.slice(match.index + match[0].length);
    if (launch.stderr) options.onStderr(launch.stderr);
    if (rest) options.onStdout(rest);
  });
  if (running) begin(running);
  return launch;
}

function describeRefusal(stderr: string, { runAs = '' }: TreeOptions): string {
  const own = /^cpr: (.*)/m.exec(stderr)?.[1];
  if (own) return `Cannot run as ${runAs}: ${own}. Check the path and its permissions.`;
  return `Cannot run as ${runAs} (${stderr.trim().replaceAll('\n', ' ') || 'no reason given'}). ${remedyFor(runAs)}`;
}

function describeStartFailure(error: unknown, { command: [program = ''], cwd }: TreeOptions): string {
  if (error instanceof MeshError) return explain(error);
  if (!existsSync(cwd)) return `The folder ${cwd} does not exist. Create it, or correct workdir.`;
  const code = systemCodeOf(error);
  if (code === 'ENOENT') return `Cannot find ${program} or its interpreter. Install it, or give its full path.`;
  if (code === 'EACCES') return `Not allowed to run ${program} in ${cwd}. Check the permissions of both.`;
  if (code === 'E2BIG') return `An argument or variable for ${program} is over Linux's limit of 128 KiB. Shorten it.`;
  // Node's own message would quote the value, which may be a secret.
  if (code === 'ERR_INVALID_ARG_VALUE') return `The command is empty, or it or a variable holds a NUL. Correct it.`;
  return `Cannot run ${program} in ${cwd} (${code ?? messageOf(error)}).`;
}
