const WINDOW_MS = 60_000;
const KEYS_MAX = 1024;

/** Counts events for each key over a sliding minute. */
export class MinuteCounter {
  readonly #timesMs = new Map<string, number[]>();
  readonly #max: number;

  constructor(max: number) {
    this.#max = max;
  }

  /** The seconds until there is room for one more, without counting it. */
  waitSeconds(key: string, nowMs: number): number {
    const oldestMs = this.#timesMs.get(key)?.at(-this.#max) ?? -Infinity;
    return Math.max(0, Math.ceil((oldestMs + WINDOW_MS - nowMs) / 1000));
  }

  /** Counts one and gives 0, or gives the seconds until there is room. */
  take(key: string, nowMs: number): number {
    const waitSeconds = this.waitSeconds(key, nowMs);
    if (waitSeconds > 0) return waitSeconds;
    const recent = (this.#timesMs.get(key) ?? []).filter((atMs) => nowMs - atMs < WINDOW_MS);
    this.#timesMs.delete(key);
    const [idlest] = this.#timesMs.keys();
    if (idlest !== undefined && this.#timesMs.size >= KEYS_MAX) this.#timesMs.delete(idlest);
    this.#timesMs.set(key, [...recent, nowMs]);
    return 0;
  }
}

/** The requests that are held open. */
export class Places {
  readonly #holders: string[] = [];
  readonly #max: { each: number; inAll: number };

  constructor(max: { each: number; inAll: number }) {
    this.#max = max;
  }

  /** A function that gives the place back, or undefined when there is none. */
  take(caller: string): (() => void) | undefined {
    const own = this.#holders.filter((holder) => holder === caller).length;
    if (own >= this.#max.each || this.#holders.length >= this.#max.inAll) return undefined;
    this.#holders.push(caller);
    return () => void this.#holders.splice(this.#holders.indexOf(caller), 1);
  }
}
