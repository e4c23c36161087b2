import type { SessionSummary } from '@agent-cpr/protocol';
import { inspectSession } from './inspect.ts';
import { namedInRecentErrors } from './recent-errors.ts';
import { hasRoutingTable, readRouting, ROUTED_ID_SQL, routedIds } from './routing.ts';
import { valuesOf, type Sqlite } from './sqlite.ts';
import { withStore, type Store } from './store.ts';

/** No index orders sessions by activity, so it is learnt from the newest messages, sessions and chats. */
const MESSAGES_SCANNED_MAX = 2000;
const CHATS_MAX = 200;
/** Of an id or a source. */
const NAME_CHARS_MAX = 1000;
const ERROR_WORDS_MAX = 2000;
/** How many routed sessions, and how many named in errors, are inspected beyond the recent ones. */
const SUSPECTS_MAX = 20;

const PROBLEMS = ['corrupt', 'oversized', 'in_recent_errors'] as const;

interface Candidate {
  id: string;
  source: string | null;
  activeS: number | null;
}

/**
 * At most `limit` sessions, the latest activity first. An older session that is flagged takes the place
 * of the oldest healthy one, though the newer half always stays. Every read is bounded and by index.
 */
export async function listSessions(home: string, limit: number): Promise<SessionSummary[]> {
  return withStore(home, 'read', async (store) => {
    if (!store.hasDbFile) return [];
    const { db } = store;
    const named = await namedInRecentErrors(home, Date.now());
    const routed = new Set(await routedSessions(store));
    const ids = [...recentSessions(db, limit), ...routed, ...[...named.keys()].slice(0, ERROR_WORDS_MAX)];
    const candidates = byActivity(db, new Set(ids));
    const older = candidates.slice(limit);
    const suspects = new Set(
      [named, routed].flatMap((group) => older.filter(({ id }) => group.has(id)).slice(0, SUSPECTS_MAX)),
    );
    const summaries: SessionSummary[] = [];
    for (const candidate of [...candidates.slice(0, limit), ...older.filter((one) => suspects.has(one))])
      summaries.push(await summarise(store, candidate, named.get(candidate.id)));
    return keepMostTelling(summaries, limit);
  });
}

function recentSessions(db: Sqlite, limit: number): string[] {
  const newestMessages = `SELECT session_id FROM messages ORDER BY id DESC LIMIT ${MESSAGES_SCANNED_MAX}`;
  return [
    ...valuesOf(db, `SELECT DISTINCT session_id FROM (${newestMessages})`),
    ...valuesOf(db, 'SELECT id FROM sessions ORDER BY started_at DESC LIMIT ?', limit),
  ];
}

async function routedSessions({ db, folder }: Store): Promise<string[]> {
  // Corrupt routing must not hide the sessions; a removal reports it.
  const inFile = routedIds(await readRouting(folder).catch(() => ({}))).slice(0, CHATS_MAX);
  if (!hasRoutingTable(db)) return inFile;
  return [...inFile, ...valuesOf(db, `SELECT ${ROUTED_ID_SQL} FROM gateway_routing LIMIT ${CHATS_MAX}`)];
}

/** Those of the ids that are sessions. */
function byActivity(db: Sqlite, ids: Set<string>): Candidate[] {
  const lookUp = db.prepare<[string], Candidate>(`
    SELECT CAST(id AS TEXT) AS id, substr(CAST(source AS TEXT), 1, ${NAME_CHARS_MAX}) AS source,
      CAST(coalesce((SELECT max(timestamp) FROM messages WHERE session_id = sessions.id), started_at) AS REAL) AS activeS
    FROM sessions WHERE sessions.id = ? AND length(sessions.id) <= ${NAME_CHARS_MAX}`);
  return [...ids].flatMap((id) => lookUp.get(id) ?? []).sort((a, b) => (b.activeS ?? 0) - (a.activeS ?? 0));
}

async function summarise(store: Store, { id, source, activeS }: Candidate, error?: string): Promise<SessionSummary> {
  const found = { ...(await inspectSession(store, id)), in_recent_errors: error };
  const lastActive = new Date((activeS ?? Number.NaN) * 1000);
  return {
    id,
    source,
    messages: found.messages,
    last_active: Number.isNaN(lastActive.getTime()) ? null : lastActive.toISOString(),
    problems: PROBLEMS.filter((problem) => found[problem] !== undefined),
    evidence: PROBLEMS.flatMap((problem) => found[problem] ?? []),
  };
}

function keepMostTelling(newestFirst: SessionSummary[], limit: number): SessionSummary[] {
  const newerHalf = newestFirst.slice(0, Math.ceil(limit / 2));
  const flagged = newestFirst.filter(({ problems }) => problems.length > 0);
  const kept = new Set([...new Set([...newerHalf, ...flagged, ...newestFirst])].slice(0, limit));
  return newestFirst.filter((summary) => kept.has(summary));
}
