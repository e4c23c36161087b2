import { closeSync, openSync, readSync } from 'node:fs';
import { isAlive, type ProcessId } from './process-table.ts';

const ZERO = '0'.charCodeAt(0);

/** Tells many times a second whether one process lives, at about half the cost of `isAlive`. */
export class Pulse {
  readonly process: ProcessId;
  readonly #firstDigit = Buffer.alloc(1);
  #file: number | undefined;

  constructor(process: ProcessId) {
    this.process = process;
    try {
      // An open file in /proc stays with its process, whoever gets the pid next.
      this.#file = openSync(`/proc/${process.pid}/statm`, 'r');
    } catch {
      return;
    }
    if (!isAlive(process)) this.close();
  }

  /** The file starts with the size of the process, which is 0 for a zombie. Anything but a size is looked into. */
  isAlive(): boolean {
    try {
      if (this.#file !== undefined && readSync(this.#file, this.#firstDigit, 0, 1, 0) && this.#firstDigit[0] !== ZERO)
        return true;
    } catch {
      this.close();
    }
    return isAlive(this.process);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}
