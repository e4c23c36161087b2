import { existsSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { haltFile, type Config } from '@agent-cpr/config';

export const LOCAL_HALT_REASON = 'This host was halted with cpr halt --local.';
const RECORD_CHARS = 64;
const LOOK_EVERY_MS = { busy: 250, idle: 2000 };

/** The two files through which `cpr halt --local` stops a worker or a bridge, and sees that it has stopped, with no server. */
export class LocalHalt {
  readonly #haltPath: string;
  readonly #runningPath: string;
  #runningFile: number | undefined;
  #running = 0;
  #watch: { look: () => void; everyMs?: number; timer?: NodeJS.Timeout } | undefined;

  constructor(config: Config, serviceFolder: string) {
    this.#haltPath = haltFile(config.paths.stateDir);
    this.#runningPath = join(serviceFolder, 'running.json');
  }

  get isOn(): boolean {
    return existsSync(this.#haltPath);
  }

  /** Calls `obey` often while there is something to stop or a halt to end. Nothing starts without asking `isOn`. */
  watch(obey: (isOn: boolean) => void): void {
    const look = (): void => {
      const { isOn } = this;
      obey(isOn);
      this.#pace(isOn || this.#running > 0 ? LOOK_EVERY_MS.busy : LOOK_EVERY_MS.idle);
    };
    this.#watch = { look };
    this.#pace(LOOK_EVERY_MS.busy);
  }

  unwatch(): void {
    clearInterval(this.#watch?.timer);
    this.#watch = undefined;
  }

  /** One write in place, of a fixed width: it is cheap enough for every run, and needs no free disk. */
  showRunning(running: number): void {
    this.#running = running;
    if (running > 0) this.#pace(LOOK_EVERY_MS.busy);
    try {
      this.#runningFile ??= openSync(this.#runningPath, 'w', 0o600);
      writeSync(this.#runningFile, `${JSON.stringify({ pid: process.pid, running }).padEnd(RECORD_CHARS)}\n`, 0);
    } catch {
      // The halt is obeyed all the same, and the command says that it was not confirmed.
    }
  }

  #pace(everyMs: number): void {
    const watch = this.#watch;
    if (!watch || watch.everyMs === everyMs) return;
    clearInterval(watch.timer);
    Object.assign(watch, { everyMs, timer: setInterval(watch.look, everyMs) });
  }
}
