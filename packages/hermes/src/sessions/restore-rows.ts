import { OWN_TABLE_PREFIX } from './backup-format.ts';
import { foreignKeysOf, isCoreTable, tablesOf } from './footprint.ts';
import { columnsOf, numberOf, quoted, valuesOf, type Sqlite } from './sqlite.ts';

/** The saved sessions that state.db lacks. */
const MISSING = 'id NOT IN (SELECT id FROM main.sessions)';

/** Copies the rows of the attached backup that are missing, inside the caller's transaction. Returns warnings. */
export function restoreRows(db: Sqlite): string[] {
  const warnings: string[] = [];
  db.pragma('defer_foreign_keys = ON');
  // Before the sessions, while it still shows which of them are missing.
  const isRenumbered = restoreMessages(db, warnings);
  restoreSessions(db, warnings);
  db.exec(`
    UPDATE main.sessions SET parent_session_id = (SELECT parent FROM saved.cpr_children WHERE id = sessions.id)
    WHERE parent_session_id IS NULL AND id IN (SELECT id FROM saved.cpr_children)`);

  const pointAtMessages = foreignKeysOf(db).flatMap(({ table, parent }) => (parent === 'messages' ? table : []));
  for (const table of tablesOf(db, 'saved')) {
    const name = quoted(table);
    if (isCoreTable(table) || table.startsWith(OWN_TABLE_PREFIX)) continue;
    if (numberOf(db, `SELECT count(*) FROM saved.${name}`) === 0) continue;
    if (columnsOf(db, table).length === 0 || (isRenumbered && pointAtMessages.includes(table))) {
      warnings.push(`The rows of ${table} no longer fit the database, and stay in the backup.`);
      continue;
    }
    const columns = sharedColumns(db, table, warnings).map(quoted).join();
    db.exec(`
      INSERT OR IGNORE INTO main.${name} (${columns})
      SELECT ${columns} FROM saved.${name} EXCEPT SELECT ${columns} FROM main.${name}`);
  }
  return warnings;
}

/** A column added since takes its default; one dropped since is reported. */
function sharedColumns(db: Sqlite, table: string, warnings: string[]): string[] {
  const present = columnsOf(db, table);
  const saved = columnsOf(db, table, 'saved');
  for (const column of saved.filter((name) => !present.includes(name)))
    if (numberOf(db, `SELECT count(${quoted(column)}) FROM saved.${quoted(table)}`) > 0)
      warnings.push(`The column ${table}.${column} no longer exists; its values stay in the backup.`);
  return saved.filter((name) => present.includes(name));
}

/** Returns whether the messages needed new ids. They get them all or none, which keeps their order. */
function restoreMessages(db: Sqlite, warnings: string[]): boolean {
  const wanted = `
    FROM saved.messages AS old
    WHERE session_id NOT IN (SELECT id FROM main.sessions) AND NOT EXISTS (
      SELECT 1 FROM main.messages AS live
      WHERE (live.session_id, live.timestamp, live.role, live.content) IS (old.session_id, old.timestamp, old.role, old.content)
    )`;
  const isRenumbered = numberOf(db, `SELECT count(*) ${wanted} AND id IN (SELECT id FROM main.messages)`) > 0;
  const columns = sharedColumns(db, 'messages', warnings)
    .filter((name) => !isRenumbered || name !== 'id')
    .map(quoted)
    .join();
  db.exec(`INSERT INTO main.messages (${columns}) SELECT ${columns} ${wanted} ORDER BY id`);
  return isRenumbered;
}

function restoreSessions(db: Sqlite, warnings: string[]): void {
  const clashes = new Map([
    ['title', { when: 'title IN (SELECT title FROM main.sessions)', why: 'another session has taken its title' }],
    [
      'parent_session_id',
      {
        when: `parent_session_id NOT IN (SELECT id FROM main.sessions)
          AND parent_session_id NOT IN (SELECT id FROM saved.sessions) AND parent_session_id IS NOT NULL`,
        why: 'its parent session is gone',
      },
    ],
  ]);
  const columns = sharedColumns(db, 'sessions', warnings);
  const values = columns.map((column) => {
    const clash = clashes.get(column);
    if (!clash) return quoted(column);
    for (const id of valuesOf(db, `SELECT id FROM saved.sessions WHERE ${MISSING} AND ${clash.when}`))
      warnings.push(`Session ${id} is back with no ${column}, because ${clash.why}.`);
    return `CASE WHEN ${clash.when} THEN NULL ELSE ${column} END`;
  });
  db.exec(`
    INSERT INTO main.sessions (${columns.map(quoted).join()})
    SELECT ${values.join()} FROM saved.sessions WHERE ${MISSING}`);
}
