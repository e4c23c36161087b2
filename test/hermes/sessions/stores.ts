import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { createHome } from '../../../services/practice/src/create-home.ts';
import { scratch } from '../../support/scratch.ts';

export const VERSIONS = ['0.11', '0.17'] as const;

/** A practice home that no gateway runs on, and a place for a backup. */
export async function idleHome(version: (typeof VERSIONS)[number] = '0.17') {
  const home = scratch();
  await createHome(home, { port: 1, version });
  return { home, folder: join(home, 'sessions'), backupFile: join(scratch(), 'backups', 'one.db') };
}

export function withDb<T>(home: string, use: (db: Database.Database) => T) {
  const db = new Database(join(home, 'state.db'));
  try {
    return use(db);
  } finally {
    db.close();
  }
}

export const exec = (home: string, sql: string) => void withDb(home, (db) => db.exec(sql));
export const column = (home: string, sql: string) => withDb(home, (db) => db.prepare(sql).pluck().all());

/** SQL for a session with `count` messages, all from one moment. */
export const sessionSql = (id: string, atS: number, count = 1) => `
  INSERT INTO sessions (id, source, started_at, message_count) VALUES ('${id}', 'cli', ${atS}, ${count});
  WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
  INSERT INTO messages (session_id, role, content, timestamp) SELECT '${id}', 'user', 'hello', ${atS} FROM n;`;

/** Every row with its types and bytes, every file with its mode, and the routing. */
export function snapshot(home: string) {
  const tables = withDb(home, (db) => {
    const names = db
      .prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'messages_fts%'")
      .pluck()
      .all() as string[];
    return names.map((name) => {
      const columns = db.prepare('SELECT name FROM pragma_table_info(?)').pluck().all(name);
      const cells = columns.map((c) => `iif(typeof(${c}) = 'text', 'text ' || hex(${c}), quote(${c}))`).join();
      return [name, db.prepare(`SELECT ${cells} FROM ${name}`).raw().all().map(String).sort()];
    });
  });
  const folder = join(home, 'sessions');
  const files = (existsSync(folder) ? readdirSync(folder) : []).map((name) => {
    const text = readFileSync(join(folder, name), 'latin1');
    const { mode, uid } = statSync(join(folder, name));
    return [name, { mode, uid, content: name === 'sessions.json' ? JSON.parse(text) : text }];
  });
  return { tables: Object.fromEntries(tables), files: Object.fromEntries(files) };
}

export function expectSound(home: string) {
  withDb(home, (db) => {
    expect(db.pragma('integrity_check', { simple: true })).toBe('ok');
    expect(db.pragma('foreign_key_check')).toEqual([]);
    const ids = (table: string) => db.prepare(`SELECT id FROM ${table} ORDER BY id`).pluck().all();
    for (const table of db.prepare("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'").pluck().all()) {
      db.exec(`INSERT INTO ${table} (${table}, rank) VALUES ('integrity-check', 1)`);
      expect(ids(`${table}_docsize`)).toEqual(ids('messages'));
    }
  });
}

export const search = (home: string, word: string) =>
  column(home, `SELECT rowid FROM messages_fts WHERE messages_fts MATCH '${word}'`);

export const refusal = (code: string, message: RegExp) => ({
  name: 'MeshError',
  code,
  message: expect.stringMatching(message),
  nextStep: expect.any(String),
});
