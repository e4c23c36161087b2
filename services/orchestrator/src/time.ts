export const DAY_MS = 86_400_000;

export const isoOf = (ms: number): string => new Date(ms).toISOString();

export const isoOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : isoOf(ms));
