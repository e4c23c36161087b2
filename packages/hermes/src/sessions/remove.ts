import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { syncToDisk } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { attachBackup, inspectBackup, type RemovalPlan } from './backup-format.ts';
import { saveBackup } from './backup.ts';
import { checkSessionId, findFootprint, isEmpty, type Footprint } from './footprint.ts';
import { hasRoutingTable, readRouting, ROUTED_ID_SQL, routedIdOf, writeRouting } from './routing.ts';
import { fileNamesIn, matchesHermesPatterns } from './session-files.ts';
import { columnsOf, numberOf, type Sqlite } from './sqlite.ts';
import { checkWritable, hasSession, withStore, type Store } from './store.ts';

export type { RemovalPlan };

interface RemovalOptions {
  backupFile: string;
  /** Runs `hermes sessions delete ID --yes`. Called only for a newer schema, and only while that exact id exists. */
  deleteWithCli?: () => Promise<void>;
}

/** What removing the session would change. It refuses whatever can be known to fail, and writes nothing. */
export async function planRemoval(home: string, id: string): Promise<RemovalPlan> {
  checkSessionId(id);
  return withStore(home, 'read', async (store) => {
    const footprint = await findFootprint(store, id);
    if (isEmpty(footprint))
      throw new MeshError('not_found', `There is no session ${id} in ${home}.`, {
        nextStep: 'Give the whole id, as the sessions command lists it.',
      });
    checkRemovable(store, footprint);
    const { messages, files, routes, children, needsHermesCli } = footprint;
    return { messages, files, routes, children, needsHermesCli };
  });
}

/**
 * Saves the session, removes it, and reads back that it is gone. The gateway must be stopped.
 * Run again with the same `backupFile`, it finishes what a kill interrupted.
 */
export async function removeSession(home: string, id: string, options: RemovalOptions): Promise<RemovalPlan> {
  const { backupFile } = options;
  checkSessionId(id);
  await (existsSync(backupFile) ? inspectBackup(backupFile, id) : planRemoval(home, id));
  await checkWritable(home);
  return withStore(home, 'write', async (store) => {
    const footprint = await findFootprint(store, id);
    checkRemovable(store, footprint);
    const deleteWithCli = footprint.needsHermesCli ? (options.deleteWithCli ?? refuseWithoutCli(store)) : undefined;
    await saveBackup(store, footprint, backupFile);
    const saved = await inspectBackup(backupFile, id);
    if (deleteWithCli) {
      await deleteWithCli();
      if (hasSession(store.db, id))
        throw new MeshError('failed', `Hermes did not delete session ${id}.`, {
          nextStep: `Run \`hermes sessions delete ${id} --yes\` to see why.`,
        });
    }
    deleteRows(store.db, id, backupFile);
    await deleteRoutesAndFiles(store, footprint);
    if (!isEmpty(await findFootprint(store, id))) throw writtenMeanwhile(id);
    return saved;
  });
}

function checkRemovable({ db, folder }: Store, { id, ids, files, needsHermesCli }: Footprint): void {
  if (!needsHermesCli) {
    // Preparing compiles the triggers, which fails if they need something that this SQLite lacks.
    db.prepare('DELETE FROM messages WHERE session_id = ?');
    return;
  }
  const bystander = fileNamesIn(folder).find(
    (name) => !files.includes(name) && ids.some((owner) => matchesHermesPatterns(name, owner)),
  );
  if (bystander !== undefined)
    throw new MeshError('failed', `Only Hermes can delete ${id} here, and it could take ${bystander} as well.`, {
      nextStep: `Move ${join(folder, bystander)} away while the gateway is stopped, try again, and move it back.`,
    });
}

function refuseWithoutCli({ dbFile }: Store): never {
  throw new MeshError('failed', `${dbFile} has a newer schema, from which only Hermes itself can delete a session.`, {
    nextStep: 'Set gateway.bin to the hermes command, or put it on the PATH of the daemon.',
  });
}

function writtenMeanwhile(id: string): MeshError {
  return new MeshError('busy', `Another process is still writing to session ${id}.`, {
    nextStep: 'End the Hermes run that uses it, then run kill-session again.',
  });
}

function deleteRows(db: Sqlite, id: string, backupFile: string): void {
  attachBackup(db, backupFile);
  db.transaction(() => {
    const unsaved =
      'SELECT count(*) FROM main.messages WHERE session_id = ? AND id NOT IN (SELECT id FROM saved.messages)';
    if (numberOf(db, unsaved, id) > 0) throw writtenMeanwhile(id);
    const statements = [
      'UPDATE main.sessions SET parent_session_id = NULL WHERE parent_session_id = ?',
      'DELETE FROM main.messages WHERE session_id = ?',
      'DELETE FROM main.sessions WHERE id = ?',
    ];
    if (columnsOf(db, 'compression_locks').includes('session_id'))
      statements.push('DELETE FROM main.compression_locks WHERE session_id = ?');
    if (hasRoutingTable(db)) statements.push(`DELETE FROM main.gateway_routing WHERE ${ROUTED_ID_SQL} = ?`);
    for (const sql of statements) db.prepare(sql).run(id);
  }).immediate();
  db.exec('DETACH saved');
}

async function deleteRoutesAndFiles({ db, folder }: Store, { id, ids, files }: Footprint): Promise<void> {
  const entries = Object.entries(await readRouting(folder));
  const kept = entries.filter(([, entry]) => routedIdOf(entry) !== id);
  if (kept.length < entries.length) await writeRouting(folder, Object.fromEntries(kept));
  // A subagent that Hermes chose to keep also keeps its files.
  const survivors = ids.filter((other) => hasSession(db, other));
  for (const name of files)
    if (!survivors.some((other) => matchesHermesPatterns(name, other))) await rm(join(folder, name), { force: true });
  if (files.length > 0) await syncToDisk(folder);
}
