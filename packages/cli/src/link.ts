import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expandPath } from '@agent-cpr/config';
import { findProgram, shellQuote } from '@agent-cpr/proc';
import { EXIT, MeshError, messageOf } from '@agent-cpr/protocol';
import { LINKED_COMMANDS, writeLink } from '@agent-cpr/setup';
import type { Globals } from './globals.ts';
import { raiseExitStatus, report } from './output.ts';

interface Link {
  name: string;
  path: string;
  outcome: 'created' | 'present' | 'taken';
  /** What a shell finds under that name, when it is another program. */
  shadowed_by?: string;
}

export async function link(typedFolder: string, globals: Globals): Promise<void> {
  const folder = expandPath(typedFolder, '.', process.env);
  let links: Link[];
  try {
    mkdirSync(folder, { recursive: true });
    links = await Promise.all(LINKED_COMMANDS.map((name) => linkOne(name, join(folder, name))));
  } catch (error) {
    throw new MeshError('failed', `Cannot write to ${folder} (${messageOf(error)}).`, {
      nextStep: 'Name a folder of your own: `cpr link DIR`.',
    });
  }
  const ok = links.every(({ outcome }) => outcome !== 'taken');
  if (!ok) raiseExitStatus(EXIT.failed);
  const isOnPath = (process.env.PATH ?? '').split(':').some((entry) => isSameFile(entry, folder));
  report(globals, { ok, folder, on_path: isOnPath, links }, () => [
    ...links.map(describe),
    ...(isOnPath ? [] : [`${folder} is not on PATH. Add it: export PATH=${shellQuote(folder)}:"$PATH"`]),
  ]);
}

async function linkOne(name: string, path: string): Promise<Link> {
  const outcome = await writeLink(name, path);
  const found = findProgram(name);
  return { name, path, outcome, shadowed_by: found && !isSameFile(found, path) ? found : undefined };
}

function isSameFile(one: string, other: string): boolean {
  return existsSync(one) && existsSync(other) && realpathSync(one) === realpathSync(other);
}

function describe({ path, outcome, shadowed_by }: Link): string {
  if (outcome === 'taken') return `Left ${path} alone: it is something else. Move it away, or name another folder.`;
  const done = outcome === 'created' ? `Made ${path}.` : `${path} is there already.`;
  return shadowed_by ? `${done} Your shell finds ${shadowed_by} first.` : done;
}
