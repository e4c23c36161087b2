import { isSessionId, type SessionSummary } from '@agent-cpr/protocol';

const START_LINE = /\bstarting\b.{0,40}\bgateway\b/i;
const ERROR_LINE = /\b(ERROR|CRITICAL|FATAL)\b/;
const CALM_LINE = /^\d{4}-\d\d-\d\d\S* \S+ (DEBUG|INFO|WARNING)\b/;
const WORD = /[\p{L}\p{M}\p{N}_.:@+=-]+/gu;

/** The last error since the last start, with its traceback. What went wrong before that did not end this run. */
function lastError(log: readonly string[]): string[] {
  const run = log.slice(log.findLastIndex((line) => START_LINE.test(line) && !ERROR_LINE.test(line)) + 1);
  const start = run.findLastIndex((line) => ERROR_LINE.test(line));
  const entry = start < 0 ? [] : run.slice(start);
  const end = entry.findIndex((line, at) => at > 0 && CALM_LINE.test(line));
  return end < 0 ? entry : entry.slice(0, end);
}

function names(line: string, id: string): boolean {
  return (line.match(WORD) ?? [])
    .map((word) => word.replace(/(\.jsonl?)?[.:]{0,3}$/, ''))
    .some((word) => word === id || word.endsWith(`=${id}`) || word.endsWith(`:${id}`));
}

/** The session that the fatal error names, if it names just one and the daemon found that one in recent errors too. */
export function findCulprit(
  log: readonly string[],
  sessions: readonly SessionSummary[],
): { session: string; evidence: string[] } | undefined {
  const error = lastError(log);
  const [named, ...others] = sessions.filter(({ id }) => error.some((line) => names(line, id)));
  if (!named || others.length > 0 || !named.problems.includes('in_recent_errors') || !isSessionId(named.id))
    return undefined;
  return { session: named.id, evidence: [...error.filter((line) => names(line, named.id)), ...named.evidence] };
}
