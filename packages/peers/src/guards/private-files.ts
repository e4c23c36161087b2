import type { Stats } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isMissing, readText } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { privateText, type PrivateText, type Strictness } from './quotations.ts';

const PRIVATE_LIMITS = { entries: 5000, bytes: 16 * 1024 * 1024 } as const;

export interface PrivatePath {
  path: string;
  strictness: Strictness;
}
type Found = PrivatePath & { stats: Stats };
type Kept = PrivateText & { signature: string };

/** The private files as they are now. Only those that changed are read again. */
export class PrivateFiles {
  readonly #roots: readonly PrivatePath[];
  #kept = new Map<string, Kept>();

  /** A file under two roots has the strictness of the first. */
  constructor(roots: readonly PrivatePath[]) {
    this.#roots = roots;
  }

  /** By path. Throws if one cannot be read, or there is too much. A path that does not exist holds nothing. */
  async read(): Promise<Map<string, PrivateText>> {
    const current = new Map<string, Kept>();
    for (const { path, strictness, stats } of await filesUnder(this.#roots)) {
      const signature = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
      const kept = this.#kept.get(path);
      if (kept?.signature === signature) current.set(path, kept);
      else {
        const file = await readText(path, PRIVATE_LIMITS.bytes);
        if (file) current.set(path, { ...privateText(file.text, strictness), signature });
      }
    }
    return (this.#kept = current);
  }
}

async function filesUnder(roots: readonly PrivatePath[]): Promise<Found[]> {
  const files: Found[] = [];
  const seen = new Set<string>();
  let bytes = 0;
  const visit = async ({ path, strictness }: PrivatePath): Promise<void> => {
    const stats = await stat(path).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
    });
    // Links are followed, so they may lead in a circle.
    if (!stats || seen.has(`${stats.dev}:${stats.ino}`)) return;
    seen.add(`${stats.dev}:${stats.ino}`);
    if (stats.isFile()) {
      bytes += stats.size;
      files.push({ path, strictness, stats });
    }
    if (seen.size > PRIVATE_LIMITS.entries || bytes > PRIVATE_LIMITS.bytes) throw tooMuch(path);
    if (!stats.isDirectory()) return;
    for (const name of await readdir(path)) if (name !== '.git') await visit({ path: join(path, name), strictness });
  };
  for (const root of roots) await visit(root);
  return files;
}

function tooMuch(path: string): MeshError {
  const { entries, bytes } = PRIVATE_LIMITS;
  return new MeshError('config', `With ${path}, the private files are over ${entries} or ${bytes / 2 ** 20} MiB.`);
}
