import { constants, type Stats } from 'node:fs';
import { open, readlink } from 'node:fs/promises';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { systemCodeOf } from '@agent-cpr/protocol';
import { refusal } from './checks/refusal.ts';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;
const OTHERS_MAY_WRITE = 0o022;
const NAME_IT = 'Name the file itself, by its real path.';

function checkStats(path: string, stats: Stats, ownerUid: number): void {
  if (!stats.isFile()) throw refusal(`${path} is not a regular file.`, NAME_IT);
  if (stats.uid !== ownerUid) throw refusal(`${path} does not belong to user ${ownerUid}.`, 'Send a file of your own.');
  if (stats.nlink > 1) throw refusal(`${path} is a hard link.`, 'Send a copy of it.');
  if (stats.mode & OTHERS_MAY_WRITE) throw refusal(`others may write to ${path}.`, 'Run `chmod go-w` on it.');
}

function decode(path: string, bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw refusal(`${path} is not UTF-8.`, 'Save it as UTF-8.');
  }
}

/** Opens the file once, and checks and reads that one descriptor, so nothing can be swapped in between. */
export async function readOwnedFile(typed: string, ownerUid: number, bytesMax: number): Promise<string> {
  const path = resolve(typed);
  const file = await open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY).catch((error: unknown) => {
    const code = systemCodeOf(error) ?? 'unknown error';
    if (code === 'ELOOP') throw refusal(`${path} is a symbolic link.`, NAME_IT);
    throw refusal(
      `${path} cannot be read (${code}).`,
      "Check the path. Under sudo, the gate's user must be able to read it.",
    );
  });
  try {
    checkStats(path, await file.stat(), ownerUid);
    // A producer may have renamed a newer file over this one since.
    if (![path, `${path} (deleted)`].includes(await readlink(`/proc/self/fd/${file.fd}`)))
      throw refusal(`a folder on the way to ${path} is a symbolic link.`, NAME_IT);
    // The file can still grow, so its size is what is read.
    const bytes = await buffer(file.createReadStream({ start: 0, end: bytesMax, autoClose: false }));
    if (bytes.length > bytesMax) throw refusal(`${path} is over ${bytesMax} bytes.`, 'Shorten it.');
    return decode(path, bytes);
  } finally {
    await file.close();
  }
}
