import { formatDuration } from '@agent-cpr/protocol';
import { oneLine } from './style.ts';

/** "5m ago" or "in 2h". */
export function relativeTime(time: string, nowMs: number): string {
  const aheadS = Math.round((Date.parse(time) - nowMs) / 1000);
  if (Number.isNaN(aheadS)) return time;
  if (aheadS === 0) return 'just now';
  return aheadS > 0 ? `in ${formatSeconds(aheadS)}` : `${formatSeconds(-aheadS).replace(/ \d+s$/, '')} ago`;
}

export function formatSeconds(seconds: number): string {
  return seconds < 1 ? '0s' : formatDuration(Math.floor(seconds) * 1000);
}

/** The date and time in this host's zone, as in 2026-03-01 05:30:00. */
export function localTime(time: string): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? oneLine(time) : local.toISOString().slice(0, 19).replace('T', ' ');
}

/** As in "Mon 2027-03-01 05:30:00 GMT+1". */
export function zonedTime(time: string | number, timeZone: string = 'UTC'): string {
  const format = new Intl.DateTimeFormat('en-US', {
    timeZone,
    weekday: 'short',
    year: 'numeric',
    month: '2-digit',
    day: '2-digit',
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    hourCycle: 'h23',
    timeZoneName: 'short',
  });
  const parts = format.formatToParts(new Date(time));
  return 'weekday year-month-day hour:minute:second timeZoneName'.replace(
    /\w+/g,
    (name) => parts.find(({ type }) => type === name)?.value ?? '',
  );
}
