import { formatDuration, type Result } from '@agent-cpr/protocol';
import { failureOf, type Answer } from './learn.ts';
import type { RecoveryStep, Request } from './types.ts';

const LOG_LINES_SHOWN = 6;
const FOREIGN_CHARS_SHOWN = 1000;

type Told = Pick<RecoveryStep, 'summary' | 'evidence'>;

const TELLERS: { [Name in Request['do']]: (result: Result<Name>) => Told } = {
  ping: ({ host, version }) => ({ summary: `answered from ${host}, version ${version}`, evidence: [] }),
  status: ({ gateway: { state, pid }, findings }) => ({
    summary: pid === null ? state : `${state}, pid ${pid}`,
    evidence: findings.map(({ code, message }) => `${code}: ${message}`),
  }),
  logs: ({ lines }) => ({ summary: 'read the end of the log', evidence: lines.slice(-LOG_LINES_SHOWN) }),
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

/** An answer in a line, and what backs it. */
export function describe(command: Request['do'], answer: Answer): Omit<RecoveryStep, 'step' | 'via'> {
  if (answer.kind === 'result') return { outcome: 'ok', ...TELLERS[command](answer.result as never) };
  const failure = failureOf(answer);
  if (failure)
    return {
      outcome: answer.kind === 'no_reply' ? 'no_reply' : 'failed',
      code: failure.code,
      summary: failure.message,
      evidence: failure.log?.slice(-LOG_LINES_SHOWN) ?? [],
    };
  const reply = JSON.stringify(answer.kind === 'foreign' ? answer.reply : {}).slice(0, FOREIGN_CHARS_SHOWN);
  return { outcome: 'ok', summary: "answered in an older daemon's form", evidence: [reply] };
}
