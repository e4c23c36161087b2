import { randomBytes } from 'node:crypto';

/** Local time with no zone, such as 2026-12-25T11:26:41.730. */
export function localTime(atMs: number = Date.now()): string {
  return new Date(atMs - new Date(atMs).getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

/** The present as Python prints it, with microseconds and an offset. */
export function utcTime(): string {
  return new Date().toISOString().replace('Z', '000+00:00');
}

export function newSessionId(): string {
  const stamp = localTime().slice(0, 19).replace(/[-:]/g, '').replace('T', '_');
  return `${stamp}_${randomBytes(4).toString('hex')}`;
}
