import { existsSync } from 'node:fs';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { keysInRoutingTable } from './routing.ts';
import { numberOf, openSqlite, valuesOf, type Sqlite } from './sqlite.ts';

const FORMAT = 1;
/** "CPRS" */
const APPLICATION_ID = 0x43505253;

export const OWN_TABLE_PREFIX = 'cpr_';

/**
 * A backup is a SQLite file, attached as `saved`. Beside these tables it has one for each table of
 * state.db that held rows of the session, with the same name and with columns that convert no value.
 */
export const BACKUP_SCHEMA = `
  PRAGMA saved.application_id = ${APPLICATION_ID};
  PRAGMA saved.user_version = ${FORMAT};
  CREATE TABLE IF NOT EXISTS saved.cpr_about (session_id PRIMARY KEY, used_hermes_cli, messages, file_bytes);
  CREATE TABLE IF NOT EXISTS saved.cpr_children (id PRIMARY KEY, parent);
  CREATE TABLE IF NOT EXISTS saved.cpr_routes (key PRIMARY KEY, entry);
  CREATE TABLE IF NOT EXISTS saved.cpr_files (name PRIMARY KEY, size, mode, modified_ms, link_target);
  CREATE TABLE IF NOT EXISTS saved.cpr_file_parts (name, start, bytes, PRIMARY KEY (name, start));`;

/** The totals that cpr_about records, by which a reader knows that nothing is missing. */
export const TOTALS_SQL = `
  (SELECT count(*) FROM saved.messages), (SELECT total(length(bytes)) FROM saved.cpr_file_parts)`;

export interface RemovalPlan {
  messages: number;
  /** Names in the home's sessions folder. */
  files: string[];
  /** The keys of the chats that point at the session. */
  routes: string[];
  /** Sessions that stay, and lose their parent. */
  children: string[];
  /** The schema is newer than this code, so `hermes sessions delete` must remove the rows. */
  needsHermesCli: boolean;
}

export function attachBackup(db: Sqlite, file: string): void {
  db.prepare('ATTACH ? AS saved').run(file);
}

/** Checks a backup from end to end, and says what it holds. */
export async function inspectBackup(file: string, id: string): Promise<RemovalPlan> {
  const nextStep = 'Use another backup of the session, if there is one.';
  if (!existsSync(file)) throw new MeshError('not_found', `There is no backup at ${file}.`, { nextStep });
  const db = await openSqlite(':memory:');
  try {
    attachBackup(db, file);
    checkBackup(db, file, id);
    return {
      messages: numberOf(db, 'SELECT count(*) FROM saved.messages WHERE session_id = ?', id),
      files: valuesOf(db, 'SELECT name FROM cpr_files ORDER BY name'),
      routes: [
        ...new Set([...valuesOf(db, 'SELECT key FROM cpr_routes'), ...keysInRoutingTable(db, id, 'saved')]),
      ].sort(),
      children: valuesOf(db, 'SELECT id FROM cpr_children ORDER BY id'),
      needsHermesCli: numberOf(db, 'SELECT used_hermes_cli FROM cpr_about') === 1,
    };
  } catch (cause) {
    if (cause instanceof MeshError) throw cause;
    throw new MeshError('failed', `The backup ${file} is damaged: ${messageOf(cause)}.`, { nextStep, cause });
  } finally {
    db.close();
  }
}

function checkBackup(db: Sqlite, file: string, id: string): void {
  if (numberOf(db, 'PRAGMA saved.application_id') !== APPLICATION_ID) throw new Error('it is not a session backup');
  if (numberOf(db, 'PRAGMA saved.user_version') > FORMAT)
    throw new MeshError('failed', `The backup ${file} was written by a newer agent-cpr.`, {
      nextStep: 'Upgrade agent-cpr on this host.',
    });
  if (valuesOf(db, 'PRAGMA saved.quick_check(1)')[0] !== 'ok') throw new Error('its pages are inconsistent');
  if (valuesOf(db, 'SELECT session_id FROM cpr_about')[0] !== id) throw new Error(`it does not hold session ${id}`);
  if (numberOf(db, `SELECT (messages, file_bytes) = (${TOTALS_SQL}) FROM cpr_about`) !== 1)
    throw new Error('part of it is missing');
  if (numberOf(db, "SELECT count(*) FROM cpr_files WHERE name LIKE '%/%'") > 0)
    throw new Error('it names a file outside the sessions folder');
}
