import { chmod, writeFile } from 'node:fs/promises';
import { readText, writeAtomically } from '@agent-cpr/files';
import { isExecutable, ownProgram, shellQuote } from '@agent-cpr/proc';
import { systemCodeOf } from '@agent-cpr/protocol';

/** The commands of `cpr` that scripts call by their own names. */
export const LINKED_COMMANDS = ['a2a', 'a2a-spawn', 'report-issue', 'publish-post'] as const;

const SCRIPT_BYTES_MAX = 64 * 1024;
const LINK = /^#!\/bin\/sh\n# Made by cpr link\.\nnode=.+\n.+\nexec "\$node" (.+) [\w-]+ "\$@"\n$/;

function linkText(name: string): string {
  const [node, script = ''] = ownProgram('cpr');
  // Node is named in full, because cron and systemd give a bare PATH. An upgrade may move it, hence the second choice.
  const findNode = `node=${shellQuote(node)}\n[ -x "$node" ] || node=node\n`;
  return `#!/bin/sh\n# Made by cpr link.\n${findNode}exec "$node" ${shellQuote(script)} ${name} "$@"\n`;
}

async function readScript(path: string): Promise<string> {
  return (await readText(path, SCRIPT_BYTES_MAX).catch(() => undefined))?.text ?? '';
}

/** The `cpr` that a link runs. Undefined for any file that `cpr link` did not make. */
export async function linkedScript(path: string): Promise<string | undefined> {
  const quoted = LINK.exec(await readScript(path))?.[1];
  return quoted?.replace(/^'(.*)'$/, '$1').replaceAll("'\\''", "'");
}

/** Makes a link to this copy of the package, in the place of none or of one to another copy. */
export async function writeLink(name: string, path: string): Promise<'created' | 'present' | 'taken'> {
  const text = linkText(name);
  try {
    await writeFile(path, text, { flag: 'wx' });
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
    const found = await readScript(path);
    const lastLine = text.slice(text.lastIndexOf('\nexec '));
    if (isExecutable(path) && (found === text || (!LINK.test(found) && found.endsWith(lastLine)))) return 'present';
    if (!LINK.test(found)) return 'taken';
    await writeAtomically(path, text);
  }
  await chmod(path, 0o755);
  return 'created';
}
