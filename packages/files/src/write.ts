import { mkdir, open, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { statIfPresent } from './read.ts';

let writesStarted = 0;

export async function makePrivateFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** Makes a file's content, or a folder's entries, survive a power cut. */
export async function syncToDisk(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

/**
 * Replaces a file so that a reader, or a crash, finds the old content or the new.
 * An existing file keeps its mode and owner, and a link to it stays a link.
 */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array | AsyncIterable<string>,
  modeIfNew: number = 0o600,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const old = await statIfPresent(target);
  const temporary = `${target}.${process.pid}.${writesStarted++}.tmp`;
  await makePrivateFolder(dirname(target));
  try {
    const file = await open(temporary, 'w', 0o600);
    try {
      await writeFile(file, content);
      await file.chmod(old ? old.mode & 0o7777 : modeIfNew);
      if (old && process.getuid?.() === 0) await file.chown(old.uid, old.gid);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await syncToDisk(dirname(target));
}
