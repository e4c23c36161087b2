import { join } from 'node:path';
import { openSqlite } from '@agent-cpr/hermes';
import { addUsage, at, numberAt, textAt, tokensAt } from '../events.ts';
import type { Report } from '../types.ts';

type StoredSession = Pick<Report, 'answer' | 'denied' | 'tokens' | 'costUsd'>;

/** Compression continues a run in a child session, and each subagent has one too. */
const FAMILY = `
  WITH RECURSIVE
    above(id) AS (SELECT ? UNION SELECT parent_session_id FROM sessions JOIN above USING (id)),
    family(id) AS (SELECT id FROM above UNION SELECT s.id FROM sessions s JOIN family f ON s.parent_session_id = f.id)`;
const SESSIONS = `${FAMILY} SELECT * FROM sessions WHERE id IN family`;
const DENIAL = `${FAMILY}
  SELECT json_extract(content, '$.error') AS error FROM messages
  WHERE session_id IN family AND role = 'tool' AND json_valid(content) AND error LIKE 'BLOCKED%' LIMIT 1`;
const LAST_MESSAGE = 'SELECT role, content, tool_calls FROM messages WHERE session_id = ? ORDER BY id DESC LIMIT 1';

/** Undefined when state.db does not hold the session. */
export async function readStoredSession(home: string, sessionId: string): Promise<StoredSession | undefined> {
  const db = await openSqlite(join(home, 'state.db'), { readonly: true, fileMustExist: true });
  try {
    const sessions = db.prepare(SESSIONS).all(sessionId);
    if (sessions.length === 0) return undefined;
    const last = db.prepare(LAST_MESSAGE).get(sessionId);
    const isAnswer = textAt(last, 'role') === 'assistant' && !at(last, 'tool_calls');
    const stored: StoredSession = {
      answer: isAnswer ? textAt(last, 'content') : '',
      denied: textAt(db.prepare(DENIAL).get(sessionId), 'error').split('. ')[0] || undefined,
    };
    for (const row of sessions) {
      const tokens = tokensAt(row, ['input_tokens', 'cache_read_tokens', 'cache_write_tokens'], ['output_tokens']);
      addUsage(stored, tokens, numberAt(row, 'actual_cost_usd') || numberAt(row, 'estimated_cost_usd'));
      // A subscription covers it.
      if (textAt(row, 'cost_status') === 'included') stored.costUsd ??= 0;
    }
    return stored;
  } finally {
    db.close();
  }
}
