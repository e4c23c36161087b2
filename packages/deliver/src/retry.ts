import { formatDuration } from '@agent-cpr/protocol';
import type { Failure } from './sender.ts';

export const ATTEMPTS_MAX = 300;
export const AGE_MAX_MS = 24 * 3_600_000;
const FIRST_WAIT_MS = 1000;
const WAIT_MAX_MS = 300_000;

export type Retry = { waitMs: number } | { giveUp: string };

/** What follows a failed attempt. `attempts` counts that one. */
export function decideRetry(
  { isPermanent, reason, retryAfterMs = 0 }: Failure,
  attempts: number,
  ageMs: number,
): Retry {
  if (isPermanent) return { giveUp: reason };
  const waitMs = Math.max(retryAfterMs, Math.min(FIRST_WAIT_MS * 2 ** (attempts - 1), WAIT_MAX_MS));
  if (attempts < ATTEMPTS_MAX && ageMs + waitMs <= AGE_MAX_MS) return { waitMs };
  return { giveUp: `${reason} Gave up at attempt ${attempts}, after ${formatDuration(ageMs)}.` };
}
