import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** As `RestartSec` in the units. */
const RESTART_MS = 2000;

/** Stands in for a unit: the program is started again whenever it ends by itself. */
export class Service {
  /** When it ended by itself. */
  readonly crashesAtMs: number[] = [];
  readonly #launch: () => ChildProcess;
  #child: ChildProcess | undefined;
  #restart: NodeJS.Timeout | undefined;

  constructor(launch: () => ChildProcess) {
    this.#launch = launch;
  }

  start(): void {
    const child = (this.#child = this.#launch());
    child.once('exit', () => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.crashesAtMs.push(Date.now());
      this.#restart = setTimeout(() => this.start(), RESTART_MS);
    });
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  /** It stays down until the next `start`. */
  async stop(signal: NodeJS.Signals): Promise<void> {
    clearTimeout(this.#restart);
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill(signal)) await once(child, 'exit');
  }
}
