import { copyFile, open, rename, truncate, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { makePrivateFolder, statIfPresent } from '@agent-cpr/files';

const OUTPUT_BYTES_MAX = 10 * 1024 * 1024;

const isFull = async (path: string): Promise<boolean> => ((await statIfPresent(path))?.size ?? 0) > OUTPUT_BYTES_MAX;

/** Undefined on a full or read-only disk, where the gateway is started all the same. */
export async function openOutput(path: string): Promise<FileHandle | undefined> {
  try {
    await makePrivateFolder(dirname(path));
    if (await isFull(path)) await rename(path, `${path}.1`);
    // Opening a named pipe would hang for good.
    return (await statIfPresent(path))?.isFIFO() ? undefined : await open(path, 'a', 0o600);
  } catch {
    return undefined;
  }
}

/** A running gateway holds the file open, so it is copied and emptied. What cannot be copied stays. */
export async function rotateOutput(path: string): Promise<void> {
  if (!(await isFull(path))) return;
  await copyFile(path, `${path}.1`)
    .then(() => truncate(path))
    .catch(() => undefined);
}
