import type { MeshEvent } from '@agent-cpr/protocol';

export const DAY_MS = 86_400_000;
export const EVENTS_KEPT = 20_000;

/** A day's events, each once, however many ways it arrives. */
export class EventLog {
  readonly #byKey = new Map<string, MeshEvent>();
  #sorted: MeshEvent[] | undefined;

  add(events: MeshEvent[]): void {
    for (const event of events) {
      const key = keyOf(event);
      if (this.#byKey.has(key) || !(Date.parse(event.at) > Date.now() - DAY_MS)) continue;
      this.#byKey.set(key, event);
      this.#sorted = undefined;
    }
    if (this.#byKey.size > EVENTS_KEPT * 1.1) this.all();
  }

  /** The oldest first. It is the same array until something is added. */
  all(): MeshEvent[] {
    if (this.#sorted) return this.#sorted;
    const timed = [...this.#byKey.values()].map((event) => ({ event, ms: Date.parse(event.at) }));
    const kept = timed.filter(({ ms }) => ms > Date.now() - DAY_MS).sort((a, b) => a.ms - b.ms);
    this.#sorted = kept.slice(-EVENTS_KEPT).map(({ event }) => event);
    this.#byKey.clear();
    for (const event of this.#sorted) this.#byKey.set(keyOf(event), event);
    return this.#sorted;
  }
}

export const keyOf = ({ source, id }: MeshEvent): string => `${source} ${id}`;
