import { kindsIn } from './resources.ts';
import { pairKey, type Failure, type Scan } from './scan.ts';

/** Days are counted from 1970. */
export interface Entry extends Failure {
  firstDay: number;
  /** When it was last seen to fail, or last could not be checked. */
  lastDay: number;
  isFixed: boolean;
}

/** The baseline after a scan. Applying the same scan again on the same day changes nothing. */
export function triage(baseline: readonly Entry[], scan: Scan, today: number, windowDays: number): Entry[] {
  const kinds = new Set([...scan.resources].flatMap(kindsIn));
  const entries = new Map<string, Entry>();
  for (const entry of baseline) {
    if (today - entry.lastDay > windowDays) continue;
    const key = pairKey(entry);
    const isUnlisted = scan.hasGaps && !kindsIn(entry.resource).every((kind) => kinds.has(kind));
    const isChecked = scan.controls.get(entry.control) === true && !scan.skipped.has(key) && !isUnlisted;
    if (entry.isFixed || isChecked) entries.set(key, { ...entry, isFixed: true });
    // It stays open. Only one whose control has left the scan, as with a change of framework, runs out.
    else entries.set(key, scan.controls.has(entry.control) ? { ...entry, lastDay: today } : entry);
  }
  for (const [key, failure] of scan.failures)
    entries.set(key, { ...failure, firstDay: entries.get(key)?.firstDay ?? today, lastDay: today, isFixed: false });
  return [...entries.values()];
}

/** The day on this host's calendar. */
export function localDayNumber(nowMs: number): number {
  const now = new Date(nowMs);
  return Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()) / 86_400_000;
}
