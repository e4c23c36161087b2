import { join } from 'node:path';
import { findSystemProgram, pollUntil } from '@agent-cpr/proc';
import { execa, type ResultPromise } from 'execa';

const WAIT_MS = 120_000;

export async function until(what: string, check: () => Promise<unknown>): Promise<void> {
  const isSo = (): Promise<boolean> => check().then(Boolean, () => false);
  if (!(await pollUntil(isSo, WAIT_MS, 200))) throw new Error(`Gave up waiting for ${what}.`);
}

/** An empty account, in which one build's programs run. */
export class Host {
  readonly home: string;
  readonly #build: string;
  readonly #started = new Map<string, ResultPromise>();

  constructor(home: string, build: string) {
    this.home = home;
    this.#build = build;
  }

  /** Throws unless it exits 0. */
  async run(bundle: string, ...args: string[]): Promise<string> {
    const launcher = join(this.#build, 'dist/launch.cjs');
    return (await execa(process.execPath, [launcher, bundle, ...args], this.#options())).stdout;
  }

  cpr(...args: string[]): Promise<string> {
    return this.run('cpr', ...args);
  }

  /** Whatever its exit status, which for a failed run or a stopped gateway is 1. */
  async json<Value>(...args: string[]): Promise<Value> {
    const words = [join(this.#build, 'bin/cpr.cjs'), ...args, '--json'];
    return JSON.parse((await execa(process.execPath, words, { ...this.#options(), reject: false })).stdout) as Value;
  }

  start(bundle: string): void {
    this.#start(bundle, process.execPath, [join(this.#build, 'dist/launch.cjs'), bundle]);
  }

  startServer(...args: string[]): void {
    this.#start('nats-server', findSystemProgram('nats-server') ?? 'nats-server', args);
  }

  /** Without names, ends all that was started, the latest first. */
  async stop(signal: NodeJS.Signals, names: string[] = [...this.#started.keys()].reverse()): Promise<void> {
    for (const name of names) {
      const child = this.#started.get(name);
      child?.kill(signal);
      await child;
      this.#started.delete(name);
    }
  }

  #start(name: string, program: string, args: string[]): void {
    this.#started.set(name, execa(program, args, { ...this.#options(), reject: false, stdio: 'ignore' }));
  }

  #options(): { cwd: string; extendEnv: false; env: NodeJS.ProcessEnv } {
    const env = { PATH: process.env.PATH, HOME: this.home, CPR_HOME: join(this.home, 'cpr') };
    return { cwd: this.home, extendEnv: false, env };
  }
}
