import { createReadStream } from 'node:fs';
import { lstat, open, readlink, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { giveToOwnerOfFolder } from './session-files.ts';
import type { Sqlite } from './sqlite.ts';

/** Files are saved in parts, so that a huge transcript needs little memory. */
const PART_BYTES = 1024 * 1024;

interface SavedFile {
  name: string;
  size: number;
  mode: number;
  modified_ms: number;
  link_target: string | null;
}

function savedFiles(db: Sqlite): SavedFile[] {
  return db.prepare<[], SavedFile>('SELECT * FROM saved.cpr_files').all();
}

/** A file that was saved before is replaced only by a longer one. */
export async function saveFiles(db: Sqlite, folder: string, names: string[]): Promise<void> {
  const savedSizes = new Map(savedFiles(db).map(({ name, size }) => [name, size]));
  const addFile = db.prepare('INSERT OR REPLACE INTO saved.cpr_files VALUES (?, ?, ?, ?, ?)');
  const addPart = db.prepare('INSERT INTO saved.cpr_file_parts VALUES (?, ?, ?)');
  for (const name of names) {
    const path = join(folder, name);
    const stats = await lstat(path);
    if (stats.size <= (savedSizes.get(name) ?? -1)) continue;
    const linkTarget = stats.isSymbolicLink() ? await readlink(path) : null;
    addFile.run(name, stats.size, stats.mode & 0o777, stats.mtimeMs, linkTarget);
    db.prepare('DELETE FROM saved.cpr_file_parts WHERE name = ?').run(name);
    if (linkTarget !== null) continue;
    let start = 0;
    for await (const part of createReadStream(path, { highWaterMark: PART_BYTES }) as AsyncIterable<Buffer>) {
      addPart.run(name, start, part);
      start += part.length;
    }
  }
}

/** Writes the saved files that are missing, and returns a warning for each that has been replaced since. */
export async function restoreFiles(db: Sqlite, folder: string): Promise<string[]> {
  const warnings: string[] = [];
  const partial = join(folder, '.restoring');
  for (const file of savedFiles(db)) {
    const path = join(folder, file.name);
    const present = await lstat(path).catch(() => undefined);
    if (present && present.size !== file.size) warnings.push(`${path} was written anew since, and is left as it is.`);
    if (present) continue;
    await rm(partial, { force: true });
    if (file.link_target === null) await writeParts(db, file, partial);
    else await symlink(file.link_target, partial);
    giveToOwnerOfFolder(partial);
    await rename(partial, path);
  }
  return warnings;
}

async function writeParts(db: Sqlite, file: SavedFile, path: string): Promise<void> {
  const parts = db.prepare<[string], Buffer>('SELECT bytes FROM saved.cpr_file_parts WHERE name = ? ORDER BY start');
  const handle = await open(path, 'wx', 0o600);
  try {
    for (const part of parts.pluck().iterate(file.name)) await handle.appendFile(part);
    await handle.chmod(file.mode);
    await handle.utimes(file.modified_ms / 1000, file.modified_ms / 1000);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
