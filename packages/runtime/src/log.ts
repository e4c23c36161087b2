import type { Redactor } from '@agent-cpr/redact';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';

export type { Logger };

const LEVELS: readonly string[] = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];
const BACKLOG_BYTES_MAX = 1024 * 1024;

/** JSON lines on stderr, redacted. A reader that stalls or a disk that fills costs log lines, never answers. */
export function createLog(
  base: Record<string, string>,
  secrets: { redactor: Redactor },
  usualLevel: 'info' | 'silent' = 'info',
): Logger {
  const wanted = process.env.CPR_LOG_LEVEL?.toLowerCase() ?? '';
  const stream = destination({ dest: 2, sync: false, maxLength: BACKLOG_BYTES_MAX });
  stream.on('error', () => undefined);
  return pino(
    {
      level: LEVELS.includes(wanted) ? wanted : usualLevel,
      base: { ...base, pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      hooks: {
        logMethod(args, method) {
          method.apply(this, secrets.redactor.value(args));
        },
      },
    },
    stream,
  );
}
