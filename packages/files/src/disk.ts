import { statfs } from 'node:fs/promises';

/** Less than this does not hold a pid file, a log and a database's journal. */
const FREE_BYTES_MIN = 1024 * 1024;

/** Whether this user has no room left on the file system that holds `path`. False when that cannot be told. */
export async function isDiskFull(path: string): Promise<boolean> {
  const disk = await statfs(path).catch(() => undefined);
  // Some file systems report no size, or no count of inodes.
  if (!disk?.blocks) return false;
  const freeBlocks = process.getuid?.() === 0 ? disk.bfree : disk.bavail;
  return freeBlocks * disk.bsize < FREE_BYTES_MIN || (disk.files > 0 && disk.ffree === 0);
}
