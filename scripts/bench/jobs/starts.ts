import { readFileSync } from 'node:fs';
import { findSystemProgram, shellQuote } from '@agent-cpr/proc';
import type { CommandLine, Lab } from '../lab.ts';

export interface Start {
  /** NaN when whoever started the script did not say. */
  slotMs: number;
  startMs: number;
}

export function readStarts(text: string): Start[] {
  return [...text.matchAll(/^(\S*) (\d+\.\d+)\n/gm)].map(([, slot = '', startS]) => ({
    slotMs: Date.parse(slot),
    startMs: Number(startS) * 1000,
  }));
}

export const latenessMs = (starts: readonly Start[]): number[] => starts.map(({ slotMs, startMs }) => startMs - slotMs);

/** A script that only writes down its slot and the time, and what it has written. It starts no other program. */
export class Starts {
  readonly script: string;
  readonly #lab: Lab;
  readonly #name: string;
  readonly #file: string;

  constructor(lab: Lab, name: string) {
    this.#lab = lab;
    this.#name = name;
    this.#file = lab.write(`starts/${name}`, '');
    this.script = `echo "$CPR_SLOT \${EPOCHREALTIME:?needs bash 5}" >> ${shellQuote(this.#file)}`;
  }

  /** As a worker runs it. */
  get command(): CommandLine {
    return [findSystemProgram('bash') ?? 'bash', '--norc', '-c', this.script];
  }

  read(): Start[] {
    return readStarts(readFileSync(this.#file, 'utf8'));
  }

  /** Waits for all of them, so that a slot that never starts fails the benchmark and cannot improve a figure. */
  async all(count: number): Promise<Start[]> {
    const lines = (): number => readFileSync(this.#file, 'utf8').split('\n').length - 1;
    await this.#lab.waitFor(`${count} starts of ${this.#name}`, () => Promise.resolve(lines() >= count), 20);
    const starts = this.read();
    if (starts.length !== count) throw new Error(`${this.#name} started ${starts.length} times, not ${count}.`);
    return starts;
  }
}
