import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isMissing } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';

/** How many backups are kept, of all sessions together. */
const BACKUPS_KEPT = 100;

/** Epoch milliseconds, a readable form of the id, and a digest that tells ids apart where that form cannot. */
const BACKUP_NAME = /^\d{13}-.*-[0-9a-f]{16}\.db$/;

export const PARTIAL_SUFFIX = '.partial';

function nameEnding(id: string): string {
  const digest = createHash('sha256').update(id).digest('hex').slice(0, 16);
  return `-${id.replace(/[^\w-]/g, '_').slice(0, 80)}-${digest}.db`;
}

function newestFirst(names: string[]): string[] {
  return names
    .filter((name) => BACKUP_NAME.test(name))
    .sort()
    .reverse();
}

function noneIfMissing(cause: unknown): string[] {
  if (isMissing(cause)) return [];
  throw new MeshError('failed', `Cannot list the session backups: ${messageOf(cause)}.`, {
    nextStep: "Check that folder's owner and mode.",
    cause,
  });
}

/** A name that sorts after every backup so far, even when the clock was set back. It creates nothing. */
export function newBackupPath(backupDir: string, id: string): string {
  let names: string[];
  try {
    names = readdirSync(backupDir);
  } catch (error) {
    names = noneIfMissing(error);
  }
  const stampMs = Math.max(Date.now(), Number.parseInt(newestFirst(names)[0] ?? '0', 10) + 1);
  return join(backupDir, `${String(stampMs).padStart(13, '0')}${nameEnding(id)}`);
}

export async function findBackup(backupDir: string, id: string): Promise<string | undefined> {
  const ending = nameEnding(id);
  const newest = newestFirst(await readdir(backupDir).catch(noneIfMissing)).find((name) => name.endsWith(ending));
  return newest && join(backupDir, newest);
}

/** Keeps the newest 100 backups and drops half-written ones, so call it under the lock. Other files stay. */
export async function pruneBackups(backupDir: string): Promise<void> {
  const names = await readdir(backupDir).catch(noneIfMissing);
  const partial = names.filter((name) => name.endsWith(`.db${PARTIAL_SUFFIX}`));
  for (const name of [...newestFirst(names).slice(BACKUPS_KEPT), ...partial])
    await rm(join(backupDir, name), { force: true });
}
