const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const YEAR_MS = 366 * UNIT_MS.d;

export const DURATION_RULE = 'a number and a unit, such as 500ms, 30s, 5m, 2h or 7d, up to a year';

/** Milliseconds, or undefined for text that is no duration. */
export function parseDuration(text: string): number | undefined {
  const match = /^(\d{1,12}(?:\.\d{1,6})?) ?(ms|s|m|h|d)$/.exec(text.trim().toLowerCase());
  if (!match) return undefined;
  const ms = Math.round(Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS]);
  return ms <= YEAR_MS ? ms : undefined;
}

/** For people: the two largest units, as in "2h 5m". */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const units = Object.entries(UNIT_MS).slice(0, -1);
  const counts = units.map(([unit, size], index) => ({
    unit,
    count: Math.floor((ms % (units[index - 1]?.[1] ?? Infinity)) / size),
  }));
  const first = counts.findIndex(({ count }) => count > 0);
  return counts
    .slice(first, first + 2)
    .filter(({ count }) => count > 0)
    .map(({ unit, count }) => `${count}${unit}`)
    .join(' ');
}

/** Node fires a longer timer at once. */
export function timerDelay(ms: number): number {
  return Math.min(Math.max(ms, 0), 2 ** 31 - 1);
}

/** The day in UTC, as in 2030-01-31. */
export const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);
