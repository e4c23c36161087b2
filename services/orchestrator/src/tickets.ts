import { randomUUID } from 'node:crypto';
import { MeshError } from '@agent-cpr/protocol';

/** Longer than this without a sign of life, and the callers of that time have given up or soon will. */
const STALL_MS = 10_000;
/** Enough to read all that had piled up. */
const DROWSY_MS = 1000;
export const PULSE_EVERY_MS = 2000;

/** The steady clock stands still while the host is suspended, and the wall clock may be set back. */
export interface Clocks {
  steadyMs: number;
  wallMs: number;
}

export const readClocks = (): Clocks => ({ steadyMs: Math.round(performance.now()), wallMs: Date.now() });

/**
 * Keeps a change from being made after its caller has given up. A ticket names the orchestrator that gave it out, and
 * holds its end by that one's own clocks, so hosts need not agree on the time.
 */
export class Tickets {
  readonly #issuer = randomUUID().slice(0, 8);
  #awakeMs: number;
  #drowsyUntilMs = -Infinity;

  constructor(now: Clocks) {
    this.#awakeMs = now.steadyMs;
  }

  issue(forMs: number, { steadyMs, wallMs }: Clocks): string {
    return [this.#issuer, steadyMs + forMs, wallMs + forMs].join('-');
  }

  isOurs(ticket: string): boolean {
    return ticket.startsWith(`${this.#issuer}-`);
  }

  /** Notes that this process runs. */
  pulse({ steadyMs }: Clocks): void {
    if (steadyMs - this.#awakeMs > STALL_MS) this.#drowsyUntilMs = steadyMs + DROWSY_MS;
    this.#awakeMs = steadyMs;
  }

  /** A call with no ticket has no known age, so it is refused only just after a freeze. */
  requireFresh(ticket: string | undefined, now: Clocks): void {
    this.pulse(now);
    const [, steadyEndMs = NaN, wallEndMs = NaN] = ticket?.split('-').map(Number) ?? [];
    const isFresh =
      ticket === undefined
        ? now.steadyMs > this.#drowsyUntilMs
        : now.steadyMs <= steadyEndMs && now.wallMs <= wallEndMs;
    if (!isFresh)
      throw new MeshError('busy', 'The call reached the orchestrator too late. Nothing was changed.', {
        nextStep: 'Try again.',
      });
  }
}
