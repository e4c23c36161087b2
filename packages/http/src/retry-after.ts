/** The wait that a `Retry-After`, or a field like it, asks for: in seconds, or until an HTTP date. */
export function askedWaitMs(asked: unknown): number | undefined {
  if (typeof asked !== 'number' && typeof asked !== 'string') return undefined;
  const ms = Number.isNaN(Number(asked)) ? Date.parse(String(asked)) - Date.now() : Number(asked) * 1000;
  return ms > 0 && Number.isFinite(ms) ? Math.ceil(ms) : undefined;
}
