import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { expandPath, type Config } from '@agent-cpr/config';
import { statIfPresent } from '@agent-cpr/files';

const HOMES_MAX = 200;

/** The agent's own home, the usual one, and the profiles of both. A home that has two paths counts once. */
export async function findHomes({ gateway }: Config): Promise<string[]> {
  const roots = [...(gateway.kind === 'hermes' ? [gateway.home] : []), expandPath('~/.hermes', '.', process.env)];
  const homes = new Map<string, string>();
  for (const root of roots) {
    const profiles = await readdir(join(root, 'profiles')).catch(() => []);
    for (const home of [root, ...profiles.sort().map((name) => join(root, 'profiles', name))].slice(0, HOMES_MAX)) {
      const real = (await statIfPresent(home))?.isDirectory() ? await realpath(home) : undefined;
      if (real && !homes.has(real)) homes.set(real, home);
    }
  }
  return [...homes.values()];
}
