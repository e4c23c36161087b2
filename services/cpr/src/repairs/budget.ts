import type { WatchSettings } from '@agent-cpr/config';

export type Budget = Pick<WatchSettings, 'restarts' | 'perMs'>;

/** The restarts that still count. One dated far ahead, by a clock since corrected, must not block for ever. */
export function restartsInWindow(restartsAtMs: readonly number[], { perMs }: Budget, nowMs: number): number[] {
  return restartsAtMs.filter((atMs) => Math.abs(nowMs - atMs) < perMs).sort((a, b) => a - b);
}

/** How long until the budget allows a restart: 0 for now, Infinity for never. */
export function budgetWaitMs(restartsAtMs: readonly number[], budget: Budget, nowMs: number): number {
  const recent = restartsInWindow(restartsAtMs, budget, nowMs);
  if (recent.length < budget.restarts) return 0;
  return (recent[recent.length - budget.restarts] ?? Infinity) + budget.perMs - nowMs;
}
