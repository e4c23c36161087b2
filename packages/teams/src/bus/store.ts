import { MeshError } from '@agent-cpr/protocol';
import type Database from 'better-sqlite3';
import { BUS_LIMITS } from './limits.ts';
import type { Cursor, Page } from './wire.ts';

const FILE_VERSION = 1;

// `unread` has a row for each message that an agent has still to read, so reading costs nothing for history.
// `login` is the proven sender. Long text comes last in a row, where a scan does not have to load it.
const SCHEMA = `
  CREATE TABLE bus (project TEXT NOT NULL, login TEXT NOT NULL, messages INTEGER NOT NULL DEFAULT 0,
    door_messages INTEGER NOT NULL DEFAULT 0, door_message_at REAL);
  CREATE TABLE agents (place INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, login TEXT, role TEXT, cli TEXT,
    status TEXT NOT NULL, pid INTEGER, created_at REAL NOT NULL, last_seen REAL NOT NULL, prompt TEXT);
  CREATE TABLE departed (id TEXT PRIMARY KEY, last_message INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, login TEXT NOT NULL, sender TEXT NOT NULL, recipient TEXT,
    thread_id TEXT, priority INTEGER NOT NULL, requires_ack INTEGER NOT NULL, created_at REAL NOT NULL, expires_at REAL,
    body TEXT NOT NULL);
  CREATE INDEX by_recipient ON messages (recipient, priority);
  CREATE INDEX by_thread ON messages (thread_id) WHERE thread_id IS NOT NULL;
  CREATE INDEX by_expiry ON messages (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE unread (agent TEXT, is_own INTEGER, priority INTEGER,
    message INTEGER REFERENCES messages ON DELETE CASCADE, PRIMARY KEY (agent, is_own, priority, message)) WITHOUT ROWID;
  CREATE INDEX by_message ON unread (message, agent);
  CREATE TABLE acks (message INTEGER REFERENCES messages ON DELETE CASCADE, agent TEXT,
    PRIMARY KEY (message, agent)) WITHOUT ROWID;
  CREATE TABLE tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, assigned_to TEXT, status TEXT NOT NULL,
    priority INTEGER NOT NULL, claimed_at REAL, completed_at REAL, created_at REAL NOT NULL, updated_at REAL NOT NULL,
    dependencies TEXT, title TEXT NOT NULL, description TEXT, result TEXT);
  CREATE TABLE answered (place INTEGER PRIMARY KEY, request TEXT NOT NULL UNIQUE, result TEXT NOT NULL);
  CREATE TRIGGER counted AFTER INSERT ON messages BEGIN UPDATE bus SET messages = messages + 1; END;
  CREATE TRIGGER uncounted AFTER DELETE ON messages BEGIN UPDATE bus SET messages = messages - 1; END;
  PRAGMA user_version = ${FILE_VERSION};`;

/** One project's file. */
export class Store {
  readonly #db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #transaction: (work: () => unknown) => unknown;

  /** An empty file becomes the project's, with `login` as its maker. */
  constructor(db: Database.Database, project: string, login: string) {
    this.#db = db;
    const version = Number(db.pragma('user_version', { simple: true }));
    if (version > FILE_VERSION)
      throw new MeshError('failed', `${db.name} was written by a later agent-cpr — upgrade this worker`);
    db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
      PRAGMA temp_store = MEMORY; PRAGMA cache_size = -2000;`);
    this.#transaction = db.transaction((work: () => unknown) => work());
    if (version === 0)
      this.atomically(() => {
        db.exec(SCHEMA);
        this.run('INSERT INTO bus (project, login) VALUES (?, ?)', project, login);
      });
  }

  atomically<Result>(work: () => Result): Result {
    return this.#transaction(work) as Result;
  }

  run(sql: string, ...params: unknown[]): Database.RunResult {
    return this.#prepared(sql).run(...params);
  }

  /** Nothing may be written until the last row is taken, or the loop is left. */
  each<Row>(sql: string, ...params: unknown[]): Iterable<Row> {
    return this.#prepared(sql).iterate(...params) as Iterable<Row>;
  }

  all<Row>(sql: string, ...params: unknown[]): Row[] {
    return this.#prepared(sql).all(...params) as Row[];
  }

  /** The first column of the first row, or 0. */
  number(sql: string, ...params: unknown[]): number {
    return Number(Object.values(this.#prepared(sql).get(...params) ?? {})[0] ?? 0);
  }

  /** Refuses one more of something. Reading goes on working on a full bus. */
  checkRoom(kind: 'agents' | 'tasks' | 'messages'): void {
    const count = this.number(kind === 'messages' ? 'SELECT messages FROM bus' : `SELECT count(*) FROM ${kind}`);
    const pages = this.number('PRAGMA page_count') - this.number('PRAGMA freelist_count');
    const isLarge = pages * this.number('PRAGMA page_size') >= BUS_LIMITS.fileBytes;
    if (isLarge || count >= BUS_LIMITS[kind])
      throw new MeshError(
        'limit_reached',
        `the project is full (${isLarge ? '1 GiB' : `${count} ${kind}`}) — use another project, or run: a2a clear --yes`,
      );
  }

  close(): void {
    this.#db.close();
  }

  #prepared(sql: string): Database.Statement {
    if (!this.#db.open) throw new MeshError('busy', 'the project was closed meanwhile — try again');
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#db.prepare(sql)));
    return statement;
  }
}

/** A row's place in a list, which rises from row to row. */
export type Placed<Row> = Row & { place: number };

/** More than any id. In a list that goes by priority first, a place is priority * PRIORITY_SPAN and then the id. */
export const PRIORITY_SPAN = 2 ** 40;

/** Takes rows that follow the cursor, until the page is full or the list has `limit` items. */
export function pageOf<Row>(rows: Iterable<Placed<Row>>, cursor?: Cursor, limit: number = Infinity): Page<Row> {
  const items: Row[] = [];
  let { after, taken } = cursor ?? { after: 0, taken: 0 };
  let bytes = 0;
  for (const { place, ...item } of rows) {
    if (taken >= limit) break;
    bytes += Buffer.byteLength(JSON.stringify(item)) + 1;
    if (bytes > BUS_LIMITS.pageBytes && items.length > 0) return { items, next: { after, taken } };
    items.push(item as Row);
    after = place;
    taken += 1;
  }
  return { items };
}

/** What an operation works with. `now` is in Unix seconds. */
export interface Context {
  store: Store;
  login: string;
  now: number;
}
