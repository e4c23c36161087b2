import { clean } from '../style.ts';

/** Aborts on Ctrl-C, on a request to end, and when the reader of the output has left. */
export function untilStopped(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stopping.abort());
  process.stdout.once('error', () => stopping.abort());
  return stopping.signal;
}

/** Text from elsewhere, which can neither steer a terminal nor pass for a line of its own. */
export function oneLine(text: string): string {
  return clean(text).replace(/\s+/g, ' ').trim();
}

/** The date and time in this host's zone, as in 2026-03-01 05:30:00. */
export function localTime(time: string): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? oneLine(time) : local.toISOString().slice(0, 19).replace('T', ' ');
}
