import { statIfPresent } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type Database from 'better-sqlite3';

export type Sqlite = Database.Database;

/** Loads the native module on first use, so that nothing else depends on it. */
export async function openSqlite(path: string, options: Database.Options = {}): Promise<Sqlite> {
  // SQLite would hang for good on a named pipe.
  for (const file of ['', '-journal', '-wal', '-shm'].map((ending) => path + ending))
    if ((await statIfPresent(file))?.isFile() === false)
      throw new MeshError('failed', `${file} is not a regular file.`, { nextStep: 'Move it away.' });
  let Driver: typeof Database;
  try {
    Driver = (await import('better-sqlite3')).default;
    // The binary is loaded only when a database is opened.
    new Driver(':memory:').close();
  } catch (cause) {
    const reason = messageOf(cause).split('\n', 1).join('');
    throw new MeshError('failed', `The SQLite module does not load under Node ${process.version}: ${reason}`, {
      nextStep: 'Run `npm rebuild better-sqlite3` in the folder of agent-cpr, with the Node that runs the daemon.',
      cause,
    });
  }
  return new Driver(path, options);
}

/** A table or column name as it goes into SQL. */
export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The first column of every row. */
export function valuesOf<Value = string>(db: Sqlite, sql: string, ...params: unknown[]): Value[] {
  return db
    .prepare<unknown[], Value>(sql)
    .pluck()
    .all(...params);
}

export function numberOf(db: Sqlite, sql: string, ...params: unknown[]): number {
  return valuesOf<number | null>(db, sql, ...params)[0] ?? 0;
}

/** Empty when there is no such table. */
export function columnsOf(db: Sqlite, table: string, schema: string = 'main'): string[] {
  return valuesOf(db, 'SELECT name FROM pragma_table_info(?, ?)', table, schema);
}
