import { LIMITS } from '@agent-cpr/protocol';

/** On a server without authentication anyone can make up senders, so their number is bounded too. */
const SENDERS_MAX = 256;
const IN_FLIGHT_MAX = 4 * LIMITS.requestsInFlight;

interface Allowance {
  tokens: number;
  atMs: number;
  inFlight: number;
}

/** A token bucket and a cap on open requests for each sender, so that one flood does not shut out the others. */
export class Throttle {
  readonly #senders = new Map<string, Allowance>();
  #inFlight = 0;

  /** A function to call when the request has ended, or undefined when it is one too many. */
  admit(sender: string, nowMs: number): (() => void) | undefined {
    const allowance = this.#senders.get(sender) ?? this.#welcome(sender, nowMs);
    const earned = ((nowMs - allowance.atMs) / 1000) * LIMITS.requestsPerSecond;
    allowance.tokens = Math.min(LIMITS.requestBurst, allowance.tokens + earned);
    allowance.atMs = nowMs;
    if (allowance.tokens < 1 || allowance.inFlight >= LIMITS.requestsInFlight || this.#inFlight >= IN_FLIGHT_MAX)
      return undefined;
    allowance.tokens -= 1;
    const count = (change: number): void => {
      allowance.inFlight += change;
      this.#inFlight += change;
    };
    count(1);
    return () => count(-1);
  }

  #welcome(sender: string, nowMs: number): Allowance {
    const [oldest] = this.#senders.keys();
    if (oldest !== undefined && this.#senders.size >= SENDERS_MAX) this.#senders.delete(oldest);
    const allowance = { tokens: LIMITS.requestBurst, atMs: nowMs, inFlight: 0 };
    this.#senders.set(sender, allowance);
    return allowance;
  }
}
