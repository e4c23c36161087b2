export const HTTP_LIMITS = {
  bodyBytes: 1024 * 1024,
  jsonDepth: 32,
  metadataBytes: 16 * 1024,
  idChars: 200,
  usesOfMessageId: 32,
  headersMs: 10_000,
  requestMs: 30_000,
  connections: 256,
  /** For each caller. Sends have a lower limit of their own, which the orchestrator keeps. */
  requestsPerMinute: 600,
  /** Requests with a wrong token, for each address. */
  strangersPerMinute: 20,
  /** Refusals with one HTTP status, for each caller or address. */
  auditedPerMinute: 60,
  /** Streams and waiting sends. Each holds a call to the orchestrator. */
  heldPerCaller: 16,
  heldInAll: 64,
  /** The plugin's client gives up at 120 s, and Node's fetch at 300 s. */
  legacyWaitMs: 75_000,
  waitMs: 240_000,
  /** The plugin's client refuses a body of 100,000 bytes. */
  legacyAnswerBytes: 90_000,
  heartbeatMs: 15_000,
  slowReaderMs: 30_000,
  pushConfigsPerTask: 5,
  pushTasksPerCaller: 1000,
} as const;

const WINDOW_MS = 60_000;
const KEYS_MAX = 1024;

/** Counts events for each key over a sliding minute. */
export class MinuteCounter {
  readonly #timesMs = new Map<string, number[]>();
  readonly #max: number;

  constructor(max: number) {
    this.#max = max;
  }

  /** Counts one and gives 0, or gives the seconds until there is room. */
  take(key: string, nowMs: number): number {
    const recent = (this.#timesMs.get(key) ?? []).filter((atMs) => nowMs - atMs < WINDOW_MS);
    if (recent.length >= this.#max) return Math.ceil(((recent[0] ?? nowMs) + WINDOW_MS - nowMs) / 1000);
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

  /** A function that gives the place back, or undefined when there is none. */
  take(caller: string): (() => void) | undefined {
    const own = this.#holders.filter((holder) => holder === caller).length;
    if (own >= HTTP_LIMITS.heldPerCaller || this.#holders.length >= HTTP_LIMITS.heldInAll) return undefined;
    this.#holders.push(caller);
    return () => void this.#holders.splice(this.#holders.indexOf(caller), 1);
  }
}
