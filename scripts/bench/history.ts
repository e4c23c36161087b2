import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'better-sqlite3';

export const MESSAGES_PER_SESSION = 200;
const SESSIONS_PER_STEP = 10;

export const historySessionId = (index: number): string => `history_${index}`;

const NUMBERS = 'WITH RECURSIVE n (i) AS (SELECT $first UNION ALL SELECT i + 1 FROM n WHERE i < $last)';
const ADD_SESSIONS = `${NUMBERS}
  INSERT INTO sessions (id, source, started_at, message_count, system_prompt)
  SELECT 'history_' || i, 'telegram', $startS + i * ${MESSAGES_PER_SESSION}, ${MESSAGES_PER_SESSION}, hex(zeroblob(8000)) FROM n`;
const ADD_MESSAGES = `${NUMBERS}
  INSERT INTO messages (session_id, role, content, timestamp)
  SELECT 'history_' || (i / ${MESSAGES_PER_SESSION}), iif(i % 2, 'assistant', 'user'),
    'Turn ' || i || replace(hex(zeroblob(30)), '00', ' the disk on this host is full.'), $startS + i FROM n`;

/** Adds sessions to a home's state.db until it has this size. Its own triggers fill the search indexes. */
export async function growHistory(home: string, bytes: number): Promise<void> {
  const file = join(home, 'state.db');
  const db = new Database(file, { fileMustExist: true });
  try {
    db.exec('PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF');
    const startS = Date.now() / 1000 - 30 * 86_400;
    for (let first = 0; statSync(file).size < bytes; first += SESSIONS_PER_STEP) {
      const end = first + SESSIONS_PER_STEP;
      // As bigint, or SQLite would count in floating point.
      const range = (each: number): object => ({ first: BigInt(first * each), last: BigInt(end * each - 1), startS });
      db.prepare(ADD_SESSIONS).run(range(1));
      db.prepare(ADD_MESSAGES).run(range(MESSAGES_PER_SESSION));
      // Lets Ctrl-C through.
      await nextTurn();
    }
    db.pragma('journal_mode = WAL');
  } finally {
    db.close();
  }
}
