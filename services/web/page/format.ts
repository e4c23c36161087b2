import { formatDollars, formatDuration } from '@agent-cpr/protocol';

export const NONE = '–';

/** The largest unit alone, so that a list of ages does not flicker. */
export function roughly(ms: number): string {
  return ms < 1000 ? '0s' : (formatDuration(Math.floor(ms / 1000) * 1000).split(' ')[0] ?? '');
}

export function relativeTime(at: string, nowMs: number): string {
  const aheadMs = Date.parse(at) - nowMs;
  if (Math.abs(aheadMs) < 1000) return 'now';
  return aheadMs > 0 ? `in ${roughly(aheadMs)}` : `${roughly(-aheadMs)} ago`;
}

/** In the reader's time zone, with the date unless it is today. */
export function clockTime(at: string, nowMs: number): string {
  const date = new Date(at);
  const time = date.toLocaleTimeString('en-GB');
  if (date.toDateString() === new Date(nowMs).toDateString()) return time;
  return `${date.toLocaleDateString('en-GB', { day: 'numeric', month: 'short' })} ${time.slice(0, 5)}`;
}

export function timeTaken(span: { started_at: string | null; ended_at: string | null }, nowMs: number): string {
  if (!span.started_at) return NONE;
  const startMs = Date.parse(span.started_at);
  if (span.ended_at) return formatDuration(Date.parse(span.ended_at) - startMs);
  return formatDuration(Math.max(1, Math.floor((nowMs - startMs) / 1000)) * 1000);
}

export const dollars = (usd: number | null): string => (usd === null ? NONE : formatDollars(usd));

export const spentOf = (usd: number, limitUsd: number | null): string =>
  limitUsd === null ? formatDollars(usd) : `${formatDollars(usd)} of ${formatDollars(limitUsd)}`;

export const inWords = (name: string): string => name.replaceAll(/[_-]/g, ' ');
