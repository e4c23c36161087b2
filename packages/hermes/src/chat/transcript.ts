import { numberOf, valuesOf, type Sqlite } from '../sessions/sqlite.ts';

const ROWS_MAX = 2000;

/** A session and those that compression made from it. A subagent's or a branch's began before its parent ended. */
const FAMILY = `WITH RECURSIVE family (id) AS (
  SELECT ? UNION SELECT child.id FROM family
  JOIN sessions parent ON parent.id = family.id AND parent.end_reason = 'compression'
  JOIN sessions child ON child.parent_session_id = parent.id AND child.started_at >= parent.ended_at)`;

export interface Row {
  role: string;
  content: string;
  /** Null unless a model said it: Hermes' own error texts have none. */
  finishReason: string | null;
  callsTools: 0 | 1;
}

/** Where a session stood before a turn. */
export interface Mark {
  lastId: number;
  /** No earlier turn was left open, so none can still add an answer. */
  isSettled: boolean;
}

/** A compression in an API turn leaves the routing behind, so the one written to last is the live one. */
export function latestContinuation(db: Sqlite, id: string): string {
  const lastMessage = 'SELECT max(id) FROM messages WHERE session_id = family.id';
  return valuesOf(db, `${FAMILY} SELECT id FROM family ORDER BY (${lastMessage}) DESC LIMIT 1`, id)[0] ?? id;
}

export function markOf(db: Sqlite, id: string): Mark {
  const lastSpeaker = `SELECT role = 'assistant' AND tool_calls IS NULL FROM messages
    WHERE session_id = ? AND role != 'session_meta' ORDER BY id DESC LIMIT 1`;
  return {
    lastId: numberOf(db, 'SELECT max(id) FROM messages'),
    isSettled: valuesOf<number>(db, lastSpeaker, id)[0] !== 0,
  };
}

/** What was said since the mark, the oldest first. Tool output and reasoning are not even read. */
export function rowsSince(db: Sqlite, id: string, { lastId }: Mark): Row[] {
  const sql = `${FAMILY} SELECT role, coalesce(content, '') AS content, finish_reason AS finishReason,
    tool_calls IS NOT NULL AS callsTools FROM messages
    WHERE id > ? AND session_id IN family AND role IN ('user', 'assistant') ORDER BY id DESC LIMIT ${ROWS_MAX}`;
  return db.prepare<[string, number], Row>(sql).all(id, lastId).reverse();
}
