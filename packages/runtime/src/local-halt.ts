import { existsSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';

export const LOCAL_HALT_REASON = 'This host was halted with cpr halt --local.';
const RECORD_CHARS = 64;

/** The two files through which `cpr halt --local` stops a worker or a bridge, and sees that it has stopped, with no server. */
export class LocalHalt {
  readonly #haltPath: string;
  readonly #runningPath: string;
  #runningFile: number | undefined;

  constructor(config: Config, serviceFolder: string) {
    this.#haltPath = join(config.paths.stateDir, 'halted.json');
    this.#runningPath = join(serviceFolder, 'running.json');
  }

  get isOn(): boolean {
    return existsSync(this.#haltPath);
  }

  /** One write in place, of a fixed width: it is cheap enough for every run, and needs no free disk. */
  showRunning(running: number): void {
    try {
      this.#runningFile ??= openSync(this.#runningPath, 'w', 0o600);
      writeSync(this.#runningFile, `${JSON.stringify({ pid: process.pid, running }).padEnd(RECORD_CHARS)}\n`, 0);
    } catch {
      // The halt is obeyed all the same, and the command says that it was not confirmed.
    }
  }
}
