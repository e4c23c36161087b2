import { join } from 'node:path';
import { tailLines } from '@agent-cpr/files';
import { shortened } from '@agent-cpr/protocol';

const ENTRY_START = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d),(\d+) ([A-Z]+)\b/;
const LINES_SCANNED = 2000;
const ERROR_CHARS_MAX = 1000;
const OUTAGE_RECENT_MS = 3_600_000;

const MODEL_CALL_FAILED = /API call failed after|Non-retryable client error/;
const MODEL_CALL_WORKED = /\bAPI call #\d+:/;
/** Failures that any session would have met. */
const PROVIDER_FAULT =
  /connection ?error|timed? ?out|\b(HTTP|code|status(_code)?)"?:? ?(40[1234]|429|5\d\d)\b|quota|rate.?limit|overloaded|unauthori[sz]ed|api.key/i;

/** One logged event: its first line, and any traceback below it. */
export interface LogEntry {
  /** Local time, as logged. Empty for lines before the first entry. */
  time: string;
  atMs: number;
  isError: boolean;
  lines: string[];
}

export function logEntries(lines: readonly string[]): LogEntry[] {
  const entries: LogEntry[] = [];
  for (const line of lines) {
    const [, day, clock = '', fraction = '', level] = ENTRY_START.exec(line) ?? [];
    if (day)
      entries.push({
        time: `${day} ${clock}`,
        atMs: Date.parse(`${day}T${clock}.${fraction}`),
        isError: level === 'ERROR' || level === 'CRITICAL',
        lines: [],
      });
    else if (entries.length === 0) entries.push({ time: '', atMs: 0, isError: false, lines: [] });
    entries.at(-1)?.lines.push(line);
  }
  return entries;
}

/** Whether a failed model request was the provider's fault, and not that of the session that made it. */
export function isProviderFault(text: string): boolean {
  return PROVIDER_FAULT.test(text);
}

export function isProviderOutage({ isError, lines: [first = ''] }: LogEntry): boolean {
  return isError && MODEL_CALL_FAILED.test(first) && isProviderFault(first);
}

/** The provider's error, if the last model call in the past hour failed by its fault. Not yet redacted. */
export async function lastProviderError(
  home: string,
  nowMs: number,
): Promise<{ atMs: number; text: string } | undefined> {
  const entries = logEntries(
    (await tailLines(join(home, 'logs/agent.log'), LINES_SCANNED).catch(() => undefined)) ?? [],
  );
  const last = entries.findLast((entry) => isProviderOutage(entry) || MODEL_CALL_WORKED.test(entry.lines[0] ?? ''));
  if (!last?.isError || nowMs - last.atMs > OUTAGE_RECENT_MS) return undefined;
  const line = last.lines[0] ?? '';
  const [text = ''] = line.slice(line.search(MODEL_CALL_FAILED)).split(' | ');
  return { atMs: last.atMs, text: shortened(text, ERROR_CHARS_MAX) };
}

/** The gateway's log with the entries of errors.log that it lacks, in order of time. Model errors go only to the latter. */
export async function withLoggedErrors(home: string, lines: string[]): Promise<string[]> {
  const entries = logEntries(lines);
  const fromMs = entries.find(({ atMs }) => atMs > 0)?.atMs ?? Infinity;
  const errors = logEntries(
    (await tailLines(join(home, 'logs/errors.log'), LINES_SCANNED).catch(() => undefined)) ?? [],
  );
  const known = new Set(lines);
  const missing = errors.filter(({ atMs, lines: [first = ''] }) => atMs >= fromMs && !known.has(first));
  return missing.length === 0
    ? lines
    : [...entries, ...missing].sort((a, b) => a.atMs - b.atMs).flatMap((entry) => entry.lines);
}
