import type { Facts } from './facts.ts';
import type { Wording } from './wording.ts';

export interface Verdict {
  /** `skipped` means that it could not be observed, and another check says why. */
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  message: string;
  /** A command for the shell. */
  fix: string | null;
}

/** Pure. Any text that it did not write itself must pass through `say`. */
export type Check = (facts: Facts, say: Wording) => Verdict | Verdict[];

export const ok = (message: string): Verdict => ({ status: 'ok', message, fix: null });
export const skipped = (message: string): Verdict => ({ status: 'skipped', message, fix: null });
export const warning = (message: string, fix: string): Verdict => ({ status: 'warning', message, fix });
export const failed = (message: string, fix: string): Verdict => ({ status: 'failed', message, fix });

const LISTED_MAX = 10;

export function listed(items: readonly string[]): string {
  const rest = items.length - LISTED_MAX;
  return items.slice(0, LISTED_MAX).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
