import { existsSync } from 'node:fs';
import { copyFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { makePrivateFolder, syncToDisk } from '@agent-cpr/files';
import { saveFiles } from './backup-files.ts';
import { PARTIAL_SUFFIX } from './backup-folder.ts';
import { attachBackup, BACKUP_SCHEMA, TOTALS_SQL } from './backup-format.ts';
import { foreignKeysOf, IN_IDS, isCoreTable, tablesOf, type Footprint } from './footprint.ts';
import { hasRoutingTable, ROUTED_ID_SQL } from './routing.ts';
import { columnsOf, numberOf, quoted, type Sqlite } from './sqlite.ts';
import type { Store } from './store.ts';

/** Saves the footprint. An earlier backup in that file only gains: what it lacks is added, and nothing is dropped. */
export async function saveBackup({ db, folder }: Store, footprint: Footprint, file: string): Promise<void> {
  const partial = `${file}${PARTIAL_SUFFIX}`;
  const changes = (): number => numberOf(db, 'SELECT total_changes()');
  await makePrivateFolder(dirname(file));
  try {
    await rm(partial, { force: true });
    if (existsSync(file)) await copyFile(file, partial);
    else await writeFile(partial, '', { mode: 0o600 });
    attachBackup(db, partial);
    const changesBefore = changes();
    // The rename is what makes it atomic, so it needs no journal on disk.
    db.exec(`PRAGMA saved.journal_mode = MEMORY; BEGIN; ${BACKUP_SCHEMA}`);
    saveRows(db, footprint);
    await saveFiles(db, folder, footprint.files);
    db.prepare('INSERT OR IGNORE INTO saved.cpr_about VALUES (?, ?, 0, 0)').run(
      footprint.id,
      Number(footprint.needsHermesCli),
    );
    const hasGained = changes() > changesBefore;
    db.exec(`UPDATE saved.cpr_about SET (messages, file_bytes) = (${TOTALS_SQL}); COMMIT; DETACH saved`);
    if (hasGained) await syncToDisk(partial).then(() => rename(partial, file));
    await syncToDisk(dirname(file));
  } finally {
    await rm(partial, { force: true });
  }
}

/** Rows go from table to table inside SQLite, so every value keeps its type and its bytes. */
function saveRows(db: Sqlite, footprint: Footprint): void {
  const ids = JSON.stringify(footprint.ids);
  for (const [table, condition] of rowsToSave(db, footprint)) {
    const name = quoted(table);
    const columns = columnsOf(db, table);
    db.exec(`CREATE TABLE IF NOT EXISTS saved.${name} (${columns.map(quoted).join()})`);
    const shared = columnsOf(db, table, 'saved')
      .filter((column) => columns.includes(column))
      .map(quoted)
      .join();
    const notSaved = isCoreTable(table)
      ? `AND id NOT IN (SELECT id FROM saved.${name})`
      : `EXCEPT SELECT ${shared} FROM saved.${name}`;
    db.prepare(
      `INSERT INTO saved.${name} (${shared}) SELECT ${shared} FROM main.${name} WHERE (${condition}) ${notSaved}`,
    ).run({ ids });
  }
  db.prepare(
    `INSERT OR IGNORE INTO saved.cpr_children
     SELECT id, parent_session_id FROM main.sessions WHERE parent_session_id ${IN_IDS} AND id NOT ${IN_IDS}`,
  ).run({ ids });
  const addRoute = db.prepare('INSERT OR IGNORE INTO saved.cpr_routes VALUES (?, ?)');
  for (const [key, entry] of Object.entries(footprint.routing)) addRoute.run(key, JSON.stringify(entry));
}

/** Pairs of a table and a condition on its rows. A table may come more than once. */
function rowsToSave(db: Sqlite, { needsHermesCli }: Footprint): [string, string][] {
  const core = { sessions: `id ${IN_IDS}`, messages: `session_id ${IN_IDS}` };
  const pairs = Object.entries(core);
  if (hasRoutingTable(db)) pairs.push(['gateway_routing', `${ROUTED_ID_SQL} ${IN_IDS}`]);
  for (const table of tablesOf(db)) {
    const mayChange = needsHermesCli ? !isCoreTable(table) : table === 'compression_locks';
    if (mayChange && columnsOf(db, table).includes('session_id')) pairs.push([table, `session_id ${IN_IDS}`]);
  }
  // Rows that point at the session's go with it, and Hermes may also drop those that only it pointed at.
  for (const { table, column, parent, parentColumn } of foreignKeysOf(db))
    for (const [coreTable, condition] of Object.entries(core)) {
      const among = (name: string): string => `IN (SELECT ${quoted(name)} FROM main.${coreTable} WHERE ${condition})`;
      if (parent === coreTable && !isCoreTable(table)) pairs.push([table, `${quoted(column)} ${among(parentColumn)}`]);
      if (table === coreTable && !isCoreTable(parent)) pairs.push([parent, `${quoted(parentColumn)} ${among(column)}`]);
    }
  return pairs;
}
