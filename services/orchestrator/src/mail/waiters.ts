import { MeshError } from '@agent-cpr/protocol';
import type { Letter } from './rules.ts';

const WAITERS_MAX = 2000;
const WAITERS_PER_PARTY = 250;

export interface Wait {
  waitMs: number;
  /** A poll outlives a caller that is killed. So one that will confirm its answer does not count as taking it. */
  willConfirm?: boolean;
}

interface Waiter {
  party: string;
  willConfirm?: boolean;
  isDone(letter: Letter): boolean;
  /** As it was last seen. */
  letter: Letter;
  end(): void;
}

/** The long polls in hand. */
export class Waiters {
  readonly #byTask = new Map<string, Set<Waiter>>();
  readonly #counts = new Map<string, number>();
  #total = 0;

  wait(letter: Letter, party: string, { waitMs, willConfirm }: Wait, isDone: Waiter['isDone']): Promise<Letter> {
    if (waitMs === 0 || isDone(letter)) return Promise.resolve(letter);
    if (this.#total >= WAITERS_MAX || (this.#counts.get(party) ?? 0) >= WAITERS_PER_PARTY)
      throw new MeshError('busy', `Too many waiting calls from ${party}.`, {
        nextStep: 'Wait a moment, then try again.',
      });
    return new Promise((resolve) => {
      const waiters = this.#byTask.get(letter.task) ?? new Set();
      const end = (): void => {
        clearTimeout(timer);
        this.#count(party, -1);
        if (waiters.delete(waiter) && waiters.size === 0) this.#byTask.delete(letter.task);
        resolve(waiter.letter);
      };
      const waiter: Waiter = { party, willConfirm, isDone, letter, end };
      const timer = setTimeout(end, waitMs);
      this.#count(party, 1);
      this.#byTask.set(letter.task, waiters.add(waiter));
    });
  }

  isAwaitedByAsker({ task, from }: Letter): boolean {
    return [...(this.#byTask.get(task) ?? [])].some(({ party, willConfirm }) => party === from && !willConfirm);
  }

  tell(letter: Letter): void {
    for (const waiter of this.#byTask.get(letter.task) ?? []) {
      waiter.letter = letter;
      if (waiter.isDone(letter)) waiter.end();
    }
  }

  endAll(): void {
    for (const waiters of this.#byTask.values()) for (const waiter of waiters) waiter.end();
  }

  #count(party: string, change: number): void {
    const count = (this.#counts.get(party) ?? 0) + change;
    if (count > 0) this.#counts.set(party, count);
    else this.#counts.delete(party);
    this.#total += change;
  }
}
