import { join } from 'node:path';
import { statIfPresent, tailLines } from '@agent-cpr/files';
import { isSessionId } from '@agent-cpr/protocol';
import { findDamage, isBrokenTranscript, type MessageRow } from './damage.ts';
import { columnsOf, numberOf, type Sqlite } from './sqlite.ts';
import { isCorruption, type Store } from './store.ts';

const MIB = 1024 * 1024;
/** Only the end of a session is read, so a long one costs no more than a short one. */
const MESSAGES_READ_MAX = 100;
/** Of those, how many have their text checked as well, which is the costly part. */
const TEXTS_READ_MAX = 20;
const TRANSCRIPT_READ_BYTES = 32 * 1024;
/** More than this, and a session is oversized. */
const MESSAGES_MAX = 2000;
const RECENT_BYTES_MAX = 2 * MIB;
const TRANSCRIPT_BYTES_MAX = 10 * MIB;

export interface Inspection {
  messages: number;
  corrupt?: string;
  oversized?: string;
}

export async function inspectSession({ db, folder }: Store, id: string): Promise<Inspection> {
  const rows = inspectRows(db, id);
  // An API caller chooses its own id, which need not be safe in a path.
  const transcript = isSessionId(id) ? await inspectTranscript(join(folder, `${id}.jsonl`)) : {};
  return {
    messages: rows.messages,
    corrupt: rows.corrupt ?? transcript.corrupt,
    oversized: rows.oversized ?? transcript.oversized,
  };
}

function inspectRows(db: Sqlite, id: string): Inspection {
  const all = 'FROM messages WHERE session_id = ?';
  // Messages that were compacted away are never sent to a model again.
  const inUse = columnsOf(db, 'messages').includes('active') ? `${all} AND active = 1` : all;
  const countOf = (rows: string): number =>
    numberOf(db, `SELECT count(*) FROM (SELECT 1 ${rows} LIMIT ${MESSAGES_MAX + 1})`, id);
  const found: Inspection = { messages: countOf(all) };
  if (found.messages > MESSAGES_MAX) {
    found.messages = Math.max(
      found.messages,
      numberOf(db, 'SELECT CAST(message_count AS INTEGER) FROM sessions WHERE id = ?', id),
    );
    if (countOf(inUse) > MESSAGES_MAX) found.oversized = `It has over ${MESSAGES_MAX} messages.`;
  }
  try {
    const { rows, isHeavy } = readNewest(db, inUse, id);
    if (isHeavy) found.oversized ??= `Its newest messages hold over ${RECENT_BYTES_MAX / MIB} MiB.`;
    found.corrupt = findDamage(rows, !isHeavy && rows.length < MESSAGES_READ_MAX);
  } catch (error) {
    if (!isCorruption(error)) throw error;
    found.corrupt = 'Some of its rows cannot be read.';
  }
  return found;
}

function readNewest(db: Sqlite, from: string, id: string): { rows: MessageRow[]; isHeavy: boolean } {
  // octet_length does not load the value, so a huge one is never read.
  const size = 'coalesce(octet_length(content), 0) + coalesce(octet_length(tool_calls), 0)';
  const ifSmall = (value: string): string => `CASE WHEN ${size} <= ${RECENT_BYTES_MAX} THEN ${value} END`;
  const newest = db.prepare<[string], Omit<MessageRow, 'content'> & { bytes: number }>(`
    SELECT id, role, ${size} AS bytes,
      ${ifSmall('tool_calls')} AS tool_calls, ${ifSmall('tool_call_id')} AS tool_call_id
    ${from} ORDER BY timestamp DESC, id DESC LIMIT ${MESSAGES_READ_MAX}`);
  const text = db.prepare<[number], Buffer | null>('SELECT CAST(content AS BLOB) FROM messages WHERE id = ?').pluck();
  const rows: MessageRow[] = [];
  let bytes = 0;
  for (const row of newest.iterate(id)) {
    bytes += row.bytes;
    if (bytes > RECENT_BYTES_MAX) break;
    rows.push({ ...row, content: rows.length < TEXTS_READ_MAX ? (text.get(row.id) ?? null) : null });
  }
  return { rows: rows.sort((a, b) => a.id - b.id), isHeavy: bytes > RECENT_BYTES_MAX };
}

async function inspectTranscript(file: string): Promise<Partial<Inspection>> {
  const stats = await statIfPresent(file);
  if (!stats) return {};
  const start = Math.max(0, stats.size - TRANSCRIPT_READ_BYTES);
  const lines = await tailLines(file, TRANSCRIPT_READ_BYTES, start).catch(() => undefined);
  const isBroken = lines !== undefined && isBrokenTranscript(lines.slice(start > 0 ? 1 : 0));
  return {
    corrupt: isBroken ? 'Its transcript has a line that is not a JSON object.' : undefined,
    oversized:
      stats.size > TRANSCRIPT_BYTES_MAX ? `Its transcript is over ${TRANSCRIPT_BYTES_MAX / MIB} MiB.` : undefined,
  };
}
