import { realpath, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';
import { loadGateSettings, type GateSettings } from './settings.ts';

const STATE_DIR = '/var/lib/agent-cpr-gates';
const OTHERS_MAY_WRITE = 0o022;
const STICKY = 0o1000;

/** The file's real path, once it is known that only root can change the file or a folder above it. */
async function rootsOwn(typed: string): Promise<string> {
  const real = await realpath(typed).catch(() => {
    throw new MeshError('config', `Cannot read ${typed}.`, { nextStep: 'Write it, as docs/gates.md shows.' });
  });
  for (let path = real; path !== '/'; path = dirname(path)) {
    const stats = await stat(path);
    const isGuarded = !(stats.mode & OTHERS_MAY_WRITE) || (stats.isDirectory() && stats.mode & STICKY);
    if (stats.uid !== 0 || !isGuarded)
      throw new MeshError('config', `Others than root can change ${path}.`, {
        nextStep: 'Give it to root, and run `chmod go-w` on it.',
      });
  }
  return real;
}

/** The settings of a gate that runs under sudo. It is named after its file. */
export async function loadSudoSettings(file: string): Promise<GateSettings> {
  return loadGateSettings(basename(file, '.yaml'), await rootsOwn(file), STATE_DIR);
}
