import { existsSync } from 'node:fs';
import { makePrivateFolder, syncToDisk } from '@agent-cpr/files';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import { restoreFiles } from './backup-files.ts';
import { attachBackup, inspectBackup, type RemovalPlan } from './backup-format.ts';
import { checkSessionId, findFootprint } from './footprint.ts';
import { restoreRows } from './restore-rows.ts';
import { readRouting, writeRouting } from './routing.ts';
import { giveToOwnerOfFolder } from './session-files.ts';
import { numberOf } from './sqlite.ts';
import { checkWritable, hasSession, withStore, type Store } from './store.ts';

/** What the backup would bring back. It refuses whatever can be known to fail, and writes nothing. */
export async function planRestore(home: string, id: string, backupFile: string): Promise<RemovalPlan> {
  checkSessionId(id);
  const saved = await inspectBackup(backupFile, id);
  await withStore(home, 'read', async (store) => {
    if (hasSession(store.db, id)) throw alreadyExists(id);
    attachBackup(store.db, backupFile);
    await checkRestorable(store);
  });
  return saved;
}

/** Undoes removeSession. The gateway must be stopped. Run again, it finishes what a kill interrupted. */
export async function restoreSession(
  home: string,
  id: string,
  backupFile: string,
): Promise<{ messages: number; warnings: string[] }> {
  checkSessionId(id);
  const saved = await inspectBackup(backupFile, id);
  await checkWritable(home);
  return withStore(home, 'write', async (store) => {
    const { db, folder } = store;
    attachBackup(db, backupFile);
    await checkRestorable(store);
    const hasSavedRow = numberOf(db, 'SELECT count(*) FROM saved.sessions WHERE id = ?', id) > 0;
    // Leftovers of a session that had no row go back as they were, pointing at nothing.
    if (!hasSavedRow) db.pragma('foreign_keys = OFF');
    if (!existsSync(folder)) await makePrivateFolder(folder).then(() => giveToOwnerOfFolder(folder));

    db.exec('BEGIN IMMEDIATE');
    if (hasSession(db, id) && !isRestoredAlready(store, id)) throw alreadyExists(id);
    const warnings = [...restoreRows(db), ...(await restoreFiles(db, folder))];
    await syncToDisk(folder);
    db.exec('COMMIT');
    // Last, because a gateway that found the route without the row would make an empty session of that id.
    await restoreRoutes(store);

    const now = await findFootprint(store, id);
    if (now.hasRow !== hasSavedRow || now.messages < saved.messages)
      throw new MeshError('failed', `Session ${id} has ${now.messages} of its ${saved.messages} messages.`, {
        nextStep: `Run kill-session on it, then restore ${backupFile} again.`,
      });
    for (const key of saved.routes.filter((route) => !now.routes.includes(route)))
      warnings.push(`The chat ${key} has moved to a new session, and keeps it. To switch back, send it: /resume ${id}`);
    return { messages: saved.messages, warnings };
  });
}

async function checkRestorable({ db, dbFile, hasDbFile, folder }: Store): Promise<void> {
  await readRouting(folder);
  const savedRows = 'SELECT (SELECT count(*) FROM saved.sessions) + (SELECT count(*) FROM saved.messages)';
  if (!hasDbFile && numberOf(db, savedRows) > 0)
    throw new MeshError('failed', `There is no ${dbFile} to restore the session into.`, {
      nextStep: 'Start the gateway once, so that Hermes makes it, then try again.',
    });
}

/** A new session that took the same id started at another time. */
function isRestoredAlready({ db }: Store, id: string): boolean {
  const sql = 'SELECT count(*) FROM main.sessions JOIN saved.sessions AS old USING (id, started_at) WHERE id = ?';
  return numberOf(db, sql, id) > 0;
}

function alreadyExists(id: string): MeshError {
  return new MeshError('failed', `Session ${id} already exists, and is left as it is.`, {
    nextStep: 'If it was restored before, there is nothing to do. Otherwise a new session has taken the id.',
  });
}

async function restoreRoutes({ db, folder }: Store): Promise<void> {
  const routing = await readRouting(folder);
  const free = db
    .prepare<[], { key: string; entry: string }>('SELECT key, entry FROM saved.cpr_routes')
    .all()
    .filter(({ key }) => !Object.hasOwn(routing, key))
    .map(({ key, entry }): [string, unknown] => [key, parseJson(entry)]);
  if (free.length > 0) await writeRouting(folder, { ...routing, ...Object.fromEntries(free) });
}
