import { formatDuration, type Result } from '@agent-cpr/protocol';
import { failureOf, type Answer } from './learn.ts';
import type { RecoveryStep, Request } from './types.ts';

const LOG_LINES_SHOWN = 6;
const TRACE_LINES_MAX = 60;
const ERROR_WORD = /(error|exception|fatal|critical|panic|panicked)\b/i;
const STACK_FRAME = /^\s|\bat .{0,500}:\d+\)?$/;
const FOREIGN_CHARS_SHOWN = 1000;

type Told = Pick<RecoveryStep, 'summary' | 'evidence'>;

const TELLERS: { [Name in Request['do']]: (result: Result<Name>) => Told } = {
  ping: ({ host, version }) => ({ summary: `answered from ${host}, version ${version}`, evidence: [] }),
  status: ({ gateway: { state, pid }, findings }) => ({
    summary: pid === null ? state : `${state}, pid ${pid}`,
    evidence: findings.map(({ code, message }) => `${code}: ${message}`),
  }),
  logs: ({ lines }) => ({ summary: 'read the end of the log', evidence: endOfLog(lines) }),
  sessions: ({ sessions }) => {
    const flagged = sessions.filter(({ problems }) => problems.length > 0);
    return {
      summary: `${flagged.length} of ${sessions.length} flagged`,
      evidence: flagged.map(({ id, problems }) => `${id}: ${problems.join(', ')}`),
    };
  },
  'restart-gateway': ({ new_pid, took_ms, warnings }) => ({
    summary: `restarted as pid ${new_pid} in ${formatDuration(took_ms)}`,
    evidence: warnings,
  }),
  'kill-session': ({ session_id, messages_deleted, backup, warnings }) => ({
    summary: `removed ${session_id}, with ${messages_deleted} message(s)`,
    evidence: [`The backup is ${backup ?? 'missing'}.`, ...warnings],
  }),
};

/** The end of a log, led by the last error when its stack trace has pushed that out. */
function endOfLog(log: readonly string[]): string[] {
  const recent = log.slice(-TRACE_LINES_MAX);
  const at = recent.findLastIndex((line) => ERROR_WORD.test(line) && !STACK_FRAME.test(line));
  if (at < 0 || at >= recent.length - LOG_LINES_SHOWN) return recent.slice(-LOG_LINES_SHOWN);
  return [...recent.slice(at, at + 2), '...', ...recent.slice(3 - LOG_LINES_SHOWN)];
}

/** An answer in a line, and what backs it. */
export function describe(command: Request['do'], answer: Answer): Omit<RecoveryStep, 'step' | 'via'> {
  if (answer.kind === 'result') return { outcome: 'ok', ...TELLERS[command](answer.result as never) };
  const failure = failureOf(answer);
  if (failure)
    return {
      outcome: answer.kind === 'no_reply' ? 'no_reply' : 'failed',
      code: failure.code,
      summary: failure.message,
      evidence: endOfLog(failure.log ?? []),
    };
  const reply = JSON.stringify(answer.kind === 'foreign' ? answer.reply : {}).slice(0, FOREIGN_CHARS_SHOWN);
  return { outcome: 'ok', summary: "answered in an older daemon's form", evidence: [reply] };
}
