import { lstatSync, mkdirSync, readFileSync, realpathSync, writeFileSync, chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expandPath } from '@agent-cpr/config';
import { findProgram, isExecutable, ownProgram, shellQuote } from '@agent-cpr/proc';
import { EXIT, MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import type { Globals } from './globals.ts';
import { raiseExitStatus, report } from './output.ts';

/** The commands of `cpr` that scripts call by their own names. */
export const LINKED_COMMANDS = ['a2a', 'a2a-spawn', 'report-issue', 'publish-post'] as const;

interface Link {
  name: string;
  path: string;
  outcome: 'created' | 'present' | 'taken';
  /** What a shell finds under that name, when it is another program. */
  shadowed_by?: string;
}

const SCRIPT_BYTES_MAX = 64 * 1024;

export function link(typedFolder: string, globals: Globals): void {
  const folder = expandPath(typedFolder, '.', process.env);
  let links: Link[];
  try {
    mkdirSync(folder, { recursive: true });
    links = LINKED_COMMANDS.map((name) => linkOne(name, join(folder, name)));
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

function linkOne(name: string, path: string): Link {
  const [node, script = ''] = ownProgram('cpr');
  // Node is named in full, because cron and systemd give a bare PATH. An upgrade may move it, hence the second choice.
  const lastLine = `exec "$node" ${shellQuote(script)} ${name} "$@"\n`;
  const text = `#!/bin/sh\n# Made by cpr link.\nnode=${shellQuote(node)}\n[ -x "$node" ] || node=node\n${lastLine}`;
  let outcome: Link['outcome'] = 'created';
  try {
    writeFileSync(path, text, { flag: 'wx' });
    chmodSync(path, 0o755);
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
    const isReadable = isExecutable(path) && lstatSync(realpathSync(path)).size < SCRIPT_BYTES_MAX;
    outcome = isReadable && readFileSync(path, 'utf8').endsWith(lastLine) ? 'present' : 'taken';
  }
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
