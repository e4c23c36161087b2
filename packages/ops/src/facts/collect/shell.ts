import { findSystemProgram, foreignEnvironment, run, type Environment, type RunResult } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';

/** How one part runs its programs. All end with the part's time. */
export interface Shell {
  has(program: string): boolean;
  attempt(program: string, ...args: string[]): Promise<RunResult>;
  /** Throws unless it succeeds. What it said on stderr is not passed on, since that may hold a secret. */
  output(program: string, ...args: string[]): Promise<string>;
}

export function partShell(timeoutMs: number, signal: AbortSignal): Shell {
  const env: Environment = { ...foreignEnvironment(), LC_ALL: 'C' };
  const has: Shell['has'] = (program) => findSystemProgram(program) !== undefined;
  const attempt: Shell['attempt'] = (program, ...args) => run(program, args, { timeoutMs, signal, env });
  return {
    has,
    attempt,
    async output(program, ...args) {
      if (!has(program)) throw new MeshError('failed', `${program} is not installed.`);
      const { ok, stdout } = await attempt(program, ...args);
      if (!ok) throw new MeshError('failed', `${program} failed. Run it as the collector's user to see why.`);
      return stdout;
    },
  };
}

/** The source of a network mount can hold a user and a password. */
export function withoutLogin(source: string): string {
  return source.replace(/\/\/.*@/, '//');
}
