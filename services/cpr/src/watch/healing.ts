import type { WatchSettings } from '@agent-cpr/config';
import type { GatewayState } from '@agent-cpr/protocol';

const BACKOFF_MIN_MS = 1000;
const BACKOFF_MAX_MS = 300_000;
/** A refusal starts nothing and costs nothing, and its cause may be mended at any moment. */
const REFUSED_BACKOFF_MAX_MS = 15_000;

export type HealingRules = Pick<WatchSettings, 'everyMs' | 'failures' | 'heal' | 'longTurnMs'>;

/** What one check saw. */
export interface Check {
  state: GatewayState;
  /** Starting, draining, or about to be restarted by systemd. */
  inTransition: boolean;
  isFrozen: boolean;
  /** Young, and not yet seen well. */
  inStartGrace: boolean;
  hasTurnInFlight: boolean;
  isHeld: boolean;
  /** A restart cannot mend it. */
  isIncurable: boolean;
}

export interface HealingMemory {
  /** Failed checks since it was last seen well, or was restarted. */
  failedChecks: number;
  /** Those among them that found it deaf, in a row. A platform that is down must not count toward a restart. */
  deafChecks: number;
  /** When a turn in flight, or a drain, first excused it. */
  excusedSinceMs: number | undefined;
  failedAttempts: number;
  notBeforeMs: number;
}

export const FRESH_MEMORY: HealingMemory = {
  failedChecks: 0,
  deafChecks: 0,
  excusedSinceMs: undefined,
  failedAttempts: 0,
  notBeforeMs: -Infinity,
};

/**
 * - `well`: nothing is wrong. `off`: it is down on purpose.
 * - `wait`: too early to tell, or someone has asked for quiet.
 * - `report`: a person should know, and a restart is not the answer now.
 */
export type HealingVerdict = 'well' | 'off' | 'wait' | 'report' | 'restart';

export function decideHealing(
  memory: HealingMemory,
  check: Check,
  rules: HealingRules,
  nowMs: number,
): { memory: HealingMemory; verdict: HealingVerdict } {
  const { state } = check;
  if (state === 'running') return { memory: FRESH_MEMORY, verdict: 'well' };
  if (state === 'stopped' || state === 'absent') return { memory: FRESH_MEMORY, verdict: 'off' };
  if (check.isHeld) return { memory: { ...memory, failedChecks: 0, deafChecks: 0 }, verdict: 'wait' };

  const isDeaf = state === 'unresponsive';
  // A frozen process finishes neither its start nor its turn.
  if (isDeaf && check.inStartGrace && !check.isFrozen) return { memory, verdict: 'wait' };
  const isWorking = isDeaf ? check.hasTurnInFlight && !check.isFrozen : state === 'degraded' && check.inTransition;
  const excusedSinceMs = isWorking ? (memory.excusedSinceMs ?? nowMs) : undefined;
  if (excusedSinceMs !== undefined && nowMs - excusedSinceMs < rules.longTurnMs)
    return { memory: { ...memory, excusedSinceMs }, verdict: 'wait' };

  const next = {
    ...memory,
    excusedSinceMs,
    failedChecks: memory.failedChecks + 1,
    deafChecks: isDeaf ? memory.deafChecks + 1 : 0,
  };
  const isConfirmed = (isDeaf ? next.deafChecks : next.failedChecks) >= rules.failures;
  const isCurable = rules.heal && state !== 'degraded' && !check.inTransition && !check.isIncurable;
  if (isCurable && (state === 'dead' || isConfirmed))
    return { memory: next, verdict: nowMs >= memory.notBeforeMs ? 'restart' : 'report' };
  return { memory: next, verdict: isConfirmed ? 'report' : 'wait' };
}

export function afterAttempt(
  memory: HealingMemory,
  outcome: 'ok' | 'failed' | 'refused',
  { everyMs }: HealingRules,
  nowMs: number,
): HealingMemory {
  if (outcome === 'ok') return FRESH_MEMORY;
  const waitMs = Math.max(everyMs, BACKOFF_MIN_MS) * 2 ** memory.failedAttempts;
  const notBeforeMs = nowMs + Math.min(waitMs, outcome === 'refused' ? REFUSED_BACKOFF_MAX_MS : BACKOFF_MAX_MS);
  // A failed start leaves another process, which gets its own checks.
  return { ...(outcome === 'failed' ? FRESH_MEMORY : memory), failedAttempts: memory.failedAttempts + 1, notBeforeMs };
}
