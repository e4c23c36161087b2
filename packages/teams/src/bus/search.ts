import { setImmediate as letOthersRun } from 'node:timers/promises';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
import { BUS_LIMITS } from './limits.ts';
import { MESSAGE_COLUMNS } from './messages.ts';
import type { BusMessage } from './rows.ts';
import { pageOf, type Placed, type Store } from './store.ts';
import type { BusParams, BusResult } from './wire.ts';

// SQLite cannot be interrupted here, so a query only ever meets a slice of the history, and has few words.
const SLICE_CHARS = 100_000;
const WORDS_MAX = 16;
const SEARCH_MS_MAX = 4000;

/** The lower the score, the better. */
interface Hit {
  id: number;
  score: number;
}

function sliceBefore(store: Store, beforeId: number): BusMessage[] {
  const slice: BusMessage[] = [];
  let chars = 0;
  const sql = `SELECT ${MESSAGE_COLUMNS} FROM messages WHERE id < ? ORDER BY id DESC`;
  for (const message of store.each<BusMessage>(sql, beforeId)) {
    slice.push(message);
    chars += message.body.length + message.sender.length + (message.thread_id?.length ?? 0) + 50;
    if (chars >= SLICE_CHARS) break;
  }
  return slice;
}

function wordHits(store: Store, slice: BusMessage[], query: string): Hit[] {
  store.run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.slice USING fts5(sender, recipient, body, thread_id, content='')");
  return store.atomically(() => {
    store.run("INSERT INTO slice (slice) VALUES ('delete-all')");
    for (const { id, sender, recipient, body, thread_id } of slice)
      store.run(
        'INSERT INTO slice (rowid, sender, recipient, body, thread_id) VALUES (?, ?, ?, ?, ?)',
        ...[BigInt(id), sender, recipient, body, thread_id],
      );
    return store.all<Hit>('SELECT rowid AS id, bm25(slice) AS score FROM slice WHERE slice MATCH ?', query);
  });
}

function isWordQuery(store: Store, query: string): boolean {
  const words = query.match(/[a-z\d]+|[^\0-\x7f]/gi)?.length ?? 0;
  if (words === 0 || words > WORDS_MAX) return false;
  try {
    wordHits(store, [], query);
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'SQLITE_ERROR') return false;
    throw error;
  }
}

function substringHits(slice: BusMessage[], query: string): Hit[] {
  const wanted = query.toLowerCase();
  return slice.filter(({ body }) => body.toLowerCase().includes(wanted)).map(({ id }) => ({ id, score: 0 }));
}

/** Whole words by relevance; when the query is not one of FTS5, a part of the body, newest first. */
export async function search(
  store: Store,
  { query, limit = 50, cursor }: BusParams<'search'>,
): Promise<BusResult<'search'>> {
  const count = Math.min(limit, BUS_LIMITS.searchMax);
  const byWords = isWordQuery(store, query);
  const endMs = performance.now() + SEARCH_MS_MAX;
  let best: Hit[] = [];
  for (let slice = sliceBefore(store, Infinity); slice.length > 0; slice = sliceBefore(store, slice.at(-1)?.id ?? 0)) {
    const hits = byWords ? wordHits(store, slice, query) : substringHits(slice, query);
    best = [...best, ...hits].sort((one, other) => one.score - other.score || other.id - one.id).slice(0, count);
    if (!byWords && best.length === count) break;
    if (performance.now() > endMs)
      throw new MeshError('limit_reached', 'the search took over 4 seconds — use fewer words, or a2a peek or thread');
    await letOthersRun();
  }
  function* rows(): Generator<Placed<BusMessage>> {
    for (const [index, { id }] of best.entries())
      if (index >= (cursor?.after ?? 0))
        yield* store.all<Placed<BusMessage>>(
          `SELECT ? AS place, ${MESSAGE_COLUMNS} FROM messages WHERE id = ?`,
          ...[index + 1, id],
        );
  }
  return pageOf<BusMessage>(rows(), cursor, count);
}
