import { isRecord, parseJson } from '@agent-cpr/protocol';

export const LOG_LINES = 15;

/** A daemon's JSON log line as its message. Any other line stays as it is. */
export function readableLogLine(line: string): string {
  const entry = parseJson(line);
  if (!isRecord(entry) || typeof entry.msg !== 'string') return line;
  return typeof entry.next_step === 'string' ? `${entry.msg} ${entry.next_step}` : entry.msg;
}
