import { accessSync, constants, statSync } from 'node:fs';
import { join } from 'node:path';
import { isMissing } from '@agent-cpr/files';
import { MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { columnsOf, openSqlite, type Sqlite } from './sqlite.ts';

const LOCK_WAIT_MS = 3000;

const NEEDED_COLUMNS = {
  sessions: ['id', 'source', 'parent_session_id', 'started_at', 'message_count'],
  messages: ['id', 'session_id', 'role', 'content', 'tool_calls', 'tool_call_id', 'timestamp'],
};

/** Where one home keeps its sessions. A home with no state.db has an empty database in memory. */
export interface Store {
  db: Sqlite;
  dbFile: string;
  hasDbFile: boolean;
  folder: string;
}

/**
 * Opens state.db, never creating it, and turns whatever goes wrong into a MeshError.
 * Run as root, SQLite itself gives the -wal and -shm files to the owner of the database.
 */
export async function withStore<T>(
  home: string,
  access: 'read' | 'write',
  use: (store: Store) => T | Promise<T>,
): Promise<T> {
  const dbFile = join(home, 'state.db');
  let db: Sqlite | undefined;
  try {
    const stats = statSync(dbFile, { throwIfNoEntry: false });
    db = stats
      ? await openSqlite(dbFile, { readonly: access === 'read', fileMustExist: true, timeout: LOCK_WAIT_MS })
      : await emptyDatabase();
    checkSchema(db, dbFile);
    // The driver's default lets a power cut undo a commit, after the files that go with it have changed.
    if (access === 'write') db.exec('PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL');
    return await use({ db, dbFile, hasDbFile: stats !== undefined, folder: join(home, 'sessions') });
  } catch (error) {
    throw storeError(error, dbFile);
  } finally {
    db?.close();
  }
}

/** Proves that a repair could write, before the gateway is stopped for it. */
export async function checkWritable(home: string): Promise<void> {
  // While a reader stays open, the writer is not the last to close, and so does not checkpoint.
  await withStore(home, 'read', async ({ dbFile, folder }) => {
    for (const path of [home, dbFile, `${dbFile}-wal`, `${dbFile}-shm`, folder]) {
      try {
        accessSync(path, constants.W_OK);
      } catch (error) {
        if (!isMissing(error)) throw cannotUse(`${path} is read-only for this user.`, error);
      }
    }
    await withStore(home, 'write', ({ db }) => db.exec('BEGIN IMMEDIATE; ROLLBACK'));
  });
}

export function hasSession(db: Sqlite, id: string): boolean {
  return db.prepare('SELECT 1 FROM main.sessions WHERE id = ?').get(id) !== undefined;
}

export function isCorruption(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(systemCodeOf(error) ?? '');
}

async function emptyDatabase(): Promise<Sqlite> {
  const db = await openSqlite(':memory:');
  for (const [table, columns] of Object.entries(NEEDED_COLUMNS)) db.exec(`CREATE TABLE ${table} (${columns.join()})`);
  return db;
}

function checkSchema(db: Sqlite, dbFile: string): void {
  for (const [table, needed] of Object.entries(NEEDED_COLUMNS)) {
    const present = columnsOf(db, table);
    const missing = needed.find((column) => !present.includes(column));
    if (missing === undefined) continue;
    const what = present.length === 0 ? `table ${table}` : `column ${table}.${missing}`;
    throw new MeshError('failed', `${dbFile} has an unknown schema: there is no ${what}.`, {
      nextStep: 'Check that this is a Hermes home. If Hermes is newer than agent-cpr, upgrade agent-cpr.',
    });
  }
}

function cannotUse(message: string, cause: unknown): MeshError {
  return new MeshError('failed', message, {
    nextStep: "Run the daemon as the gateway's user, and check the owner, the mode and the mount.",
    cause,
  });
}

function storeError(cause: unknown, dbFile: string): MeshError {
  if (cause instanceof MeshError) return cause;
  const code = systemCodeOf(cause) ?? '';
  if (/^SQLITE_(BUSY|LOCKED|PROTOCOL)/.test(code))
    return new MeshError('busy', `${dbFile} is locked by another process.`, {
      nextStep: `Try again. If it stays locked, \`fuser -v ${dbFile}\` shows who has it open.`,
      cause,
    });
  if (isCorruption(cause))
    return new MeshError('failed', `${dbFile} is corrupt: ${messageOf(cause)}.`, {
      nextStep:
        'Stop the gateway and copy the file with its -wal. Then put back a good copy, or rebuild it with `.recover` in sqlite3.',
      cause,
    });
  if (/^(SQLITE_FULL|ENOSPC|EDQUOT)/.test(code))
    return new MeshError('failed', 'The disk is full.', { nextStep: 'Free some space and try again.', cause });
  const message = `Cannot work on the sessions in ${dbFile}: ${messageOf(cause)}.`;
  if (/^(SQLITE_(READONLY|CANTOPEN|PERM)|EACCES|EPERM|EROFS)/.test(code)) return cannotUse(message, cause);
  return new MeshError('failed', message, { nextStep: 'Remove that cause, then run the command again.', cause });
}
