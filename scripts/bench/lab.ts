import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { allPids, environmentOf, killTree, pollUntil, readProcess, type Environment } from '@agent-cpr/proc';

export type CommandLine = readonly [string, ...string[]];

const WAIT_MS = 60_000;

/** A scratch folder and the processes of one benchmark. They inherit none of the developer's settings. */
export class Lab {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'cpr-bench-'));
  readonly #env: Environment = { PATH: process.env.PATH, HOME: this.folder, CPR_BENCH: this.folder };
  readonly #closers: (() => unknown)[] = [];
  readonly #started = new Map<number, ChildProcess>();
  #complaints = '';

  write(name: string, content: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Starts a program in the background, and returns its pid. */
  start(command: CommandLine, env: Environment = {}): number {
    const child = this.#spawn(command, env);
    child.stdout?.resume();
    if (child.pid === undefined) throw new Error(`Could not start ${command[0]}.`);
    this.#started.set(child.pid, child);
    return child.pid;
  }

  /** Signals a program from `start`, and waits until it has ended. */
  async stop(pid: number, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const child = this.#started.get(pid);
    if (child?.kill(signal)) await once(child, 'exit');
  }

  /** Runs a program that must succeed, and returns what it printed. */
  async run(command: CommandLine, env: Environment = {}): Promise<string> {
    const child = this.#spawn(command, env);
    let printed = '';
    child.stdout?.on('data', (chunk: Buffer) => (printed += chunk.toString()));
    const [status] = (await once(child, 'close')) as [number | null];
    if (status !== 0) throw new Error(`${command.join(' ')} failed.\n${printed.slice(0, 2000)}${this.#complaints}`);
    return printed;
  }

  /** Asks until the answer is truthy. An error counts as "not yet". */
  async waitFor<T>(what: string, ask: () => Promise<T | false | undefined>, everyMs: number = 100): Promise<T> {
    const answer = await pollUntil(() => ask().catch(() => undefined), WAIT_MS, everyMs);
    if (answer === undefined) throw new Error(`Gave up waiting for ${what}.\n${this.#complaints}`);
    return answer;
  }

  onClose(closer: () => unknown): void {
    this.#closers.push(closer);
  }

  /** A restarted gateway is nobody's child, so the lab's processes are found by their environment. */
  async close(): Promise<void> {
    for (const closer of this.#closers.splice(0)) await closer();
    for (const pid of allPids()) {
      const entry = (await environmentOf(pid))?.CPR_BENCH === this.folder && readProcess(pid);
      if (entry) await killTree(entry);
    }
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  #spawn([program, ...args]: CommandLine, env: Environment): ChildProcess {
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { ...this.#env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const keep = (said: Buffer | Error): void =>
      void (this.#complaints = (this.#complaints + String(said)).slice(-2000));
    child.on('error', keep).stderr.on('data', keep);
    return child;
  }
}
