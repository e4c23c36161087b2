import type { TaskState } from '@agent-cpr/calls';
import type { Letter } from './rules.ts';

/** What lists and turn limits need to know of a task. */
export interface Card {
  task: string;
  from: string;
  to: string;
  context: string;
  state: TaskState;
  updatedAt: string;
  turns: number;
  seq: number;
}

export const pairOf = ({ from, to }: Pick<Card, 'from' | 'to'>): string[] => [from, to].sort();
const threadOf = (card: Pick<Card, 'from' | 'to' | 'context'>): string => [...pairOf(card), card.context].join('\n');

/** A card for every stored task. */
export class Cards {
  readonly #cards = new Map<string, Card>();
  /** Only threads of several tasks are here. One that a task began is found by that task's id. */
  readonly #threads = new Map<string, Set<string>>();

  take({ task, from, to, context, state, updated_at, messages, kind }: Letter, seq: number): void {
    if (seq <= (this.#cards.get(task)?.seq ?? 0)) return;
    const turns = kind === 'message' ? messages.filter(({ role }) => role === 'user').length : 0;
    const card = { task, from, to, context, state, updatedAt: updated_at, turns, seq };
    this.#cards.set(task, card);
    if (context !== task) this.#threads.set(threadOf(card), (this.#threads.get(threadOf(card)) ?? new Set()).add(task));
  }

  all(): Card[] {
    return [...this.#cards.values()];
  }

  turnsIn(thread: Pick<Card, 'from' | 'to' | 'context'>): number {
    const key = threadOf(thread);
    const cards = [thread.context, ...(this.#threads.get(key) ?? [])].flatMap((id) => this.#cards.get(id) ?? []);
    return cards.reduce((sum, card) => sum + (threadOf(card) === key ? card.turns : 0), 0);
  }

  /** For those that the stream has dropped. */
  forgetBefore(firstSeq: number): void {
    for (const card of this.#cards.values()) {
      if (card.seq >= firstSeq) continue;
      this.#cards.delete(card.task);
      const thread = this.#threads.get(threadOf(card));
      if (thread?.delete(card.task) && thread.size === 0) this.#threads.delete(threadOf(card));
    }
  }
}
