import { tailLines } from '@agent-cpr/files';
import { isRecord, parseJson } from '@agent-cpr/protocol';

export const LOG_LINES = 15;
const WARNING_LEVEL = 40;

/** A daemon's JSON log line as its message. Any other line stays as it is. */
export function readableLogLine(line: string): string {
  const entry = parseJson(line);
  if (!isRecord(entry) || typeof entry.msg !== 'string') return line;
  return typeof entry.next_step === 'string' ? `${entry.msg} ${entry.next_step}` : entry.msg;
}

/** The warnings and errors near the end of a log. */
export async function warningsIn(logFile: string): Promise<string[]> {
  const isWarning = (entry: unknown): boolean => isRecord(entry) && Number(entry.level) >= WARNING_LEVEL;
  return ((await tailLines(logFile, LOG_LINES)) ?? [])
    .filter((line) => isWarning(parseJson(line)))
    .map(readableLogLine);
}
