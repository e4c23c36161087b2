import { timerDelay } from '@agent-cpr/protocol';
import { childEnvironment, findSystemProgram, type Environment } from './environment.ts';
import { signalGroup } from './stop.ts';

export interface RunOptions {
  timeoutMs: number;
  /** The whole environment; by default this process's. */
  env?: Environment;
  cwd?: string;
  input?: string;
  /** Ends the program as the deadline would. */
  signal?: AbortSignal;
}

export interface RunResult {
  ok: boolean;
  /** Undefined when the program did not start, or was ended by a signal. */
  exitCode: number | undefined;
  /** Why it did not start, as a system code such as ENOENT. */
  startFailure?: string;
  timedOut: boolean;
  stdout: string;
  /** What the program printed there, or why it did not start. */
  stderr: string;
}

export const OUTPUT_BYTES_MAX = 4 * 1024 * 1024;

/** Runs a program to its end, without a shell. It does not throw; at the deadline its process group is killed. */
export async function run(program: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
  // Loaded late: it is the heaviest module in the daemon, and an idle one never needs it.
  const { execa } = await import('execa');
  const child = execa(findSystemProgram(program) ?? program, args, {
    env: options.env ?? childEnvironment(),
    extendEnv: false,
    cwd: options.cwd,
    input: options.input ?? '',
    detached: true,
    maxBuffer: OUTPUT_BYTES_MAX,
    reject: false,
  });
  const deadline = { passed: false };
  const end = (): void => {
    if (child.pid) signalGroup(child.pid, 'SIGKILL');
    // A grandchild that left the group could hold the pipes open for ever.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const timer = setTimeout(() => {
    deadline.passed = true;
    end();
  }, timerDelay(options.timeoutMs));
  if (options.signal?.aborted) end();
  options.signal?.addEventListener('abort', end);
  const result = await child;
  options.signal?.removeEventListener('abort', end);
  clearTimeout(timer);
  const startFailure = child.pid === undefined ? result.code : undefined;
  return {
    ok: result.exitCode === 0,
    exitCode: result.exitCode,
    startFailure,
    timedOut: deadline.passed,
    stdout: result.stdout || '',
    stderr: result.stderr || (startFailure === undefined ? '' : `Cannot run ${program} (${startFailure}).`),
  };
}
