import { readFile } from 'node:fs/promises';
import type { Disk, Parts } from '../schema.ts';
import { withoutLogin, type Shell } from './shell.ts';

// bin/collect-facts.sh has the same three patterns.
const UNREAL_TYPES =
  /^(autofs|binfmt_misc|devtmpfs|erofs|fuse\.lxcfs|iso9660|nsfs|overlay|ramfs|rootfs|rpc_pipefs|squashfs|tmpfs)$/;
const UNREAL_PATHS = /^\/(proc|sys|dev|run|snap)(\/|$)|^\/var\/lib\/(docker|kubelet|containers)\//;
/** Asking these their size hangs while their server is away. */
const REMOTE_TYPES = /^(nfs|cifs|smb|ceph|glusterfs|9p|afs|davfs|fuse$|fuse\.)/;

function unescaped(field: string): string {
  return field.replace(/\\(040|134)/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
}

/** From /proc/self/mounts. Of the options, which can hold a password, only `ro` is kept. */
export function parseMounts(table: string): Parts['mounts'] {
  return table.split('\n').flatMap((line) => {
    const [source = '', path = '', type = '', options] = line.split(' ');
    // Tabs and line ends in a path could not be told apart in what stat prints.
    if (options === undefined || /\\01[12]/.test(path)) return [];
    if (path !== '/' && (UNREAL_TYPES.test(type) || UNREAL_PATHS.test(path))) return [];
    const isReadOnly = options.split(',').includes('ro');
    return { path: unescaped(path), source: withoutLogin(unescaped(source)), type, is_read_only: isReadOnly };
  });
}

export async function collectMounts(): Promise<Parts['mounts']> {
  return parseMounts(await readFile('/proc/self/mounts', 'utf8'));
}

/** One path for each local device. */
export function diskPaths(mounts: Parts['mounts']): string[] {
  const bySource = new Map<string, string>();
  for (const { source, path, type } of mounts)
    if (!REMOTE_TYPES.test(type) && !bySource.has(source)) bySource.set(source, path);
  return [...new Set(bySource.values())];
}

export function parseDisks(printed: string): Disk[] {
  return [...printed.matchAll(/^(\d+) (\d+) (\d+) (\d+) (\d+) (\d+) (.+)$/gm)].flatMap((match) => {
    const [size = 0, blocks = 0, free = 0, available = 0, inodes = 0, freeInodes = 0] = match.slice(1, 7).map(Number);
    if (blocks === 0) return [];
    return {
      path: match[7] ?? '',
      used_bytes: Math.max(0, blocks - free) * size,
      free_bytes: available * size,
      used_inodes: Math.max(0, inodes - freeInodes),
      free_inodes: freeInodes,
    };
  });
}

/** By a program, which can be left behind. A statfs call that hung would keep this process from ending. */
export async function collectDisks(shell: Shell, fail: (reason: string) => void): Promise<Disk[]> {
  const paths = diskPaths(await collectMounts());
  if (paths.length === 0) return [];
  const { ok, stdout } = await shell.attempt('stat', '-f', '-c', '%S %b %f %a %c %d %n', ...paths);
  if (!ok) fail('Not every disk could be measured.');
  return parseDisks(stdout);
}
