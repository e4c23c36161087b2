import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readText, writeAtomically } from '@agent-cpr/files';
import { ownProgram, packageRoot } from '@agent-cpr/proc';
import { parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';

export const HERMES_PLUGIN = 'agent-cpr';
const FILES = ['plugin.yaml', '__init__.py'];
const COMMAND_FILE = 'command.json';
const COMMAND_BYTES_MAX = 64 * 1024;

export const hermesPluginFolder = (home: string): string => join(home, 'plugins', HERMES_PLUGIN);

/** Writes the plugin so that it runs this copy's `cpr` with these arguments. Returns whether that changed anything. */
export async function writeHermesPlugin(folder: string, args: readonly string[]): Promise<boolean> {
  const contents = new Map([[COMMAND_FILE, JSON.stringify([...ownProgram('cpr'), ...args])]]);
  for (const name of FILES) contents.set(name, await readFile(join(packageRoot(), 'plugins', 'hermes', name), 'utf8'));
  let isChanged = false;
  for (const [name, text] of contents) {
    if ((await readFile(join(folder, name), 'utf8').catch(() => undefined)) === text) continue;
    await writeAtomically(join(folder, name), text);
    isChanged = true;
  }
  return isChanged;
}

/** What an installed plugin runs. */
export async function readPluginCommand(folder: string): Promise<{ script: string; args: string[] } | undefined> {
  const file = await readText(join(folder, COMMAND_FILE), COMMAND_BYTES_MAX).catch(() => undefined);
  const [, script, ...args] = z.array(z.string()).safeParse(parseJson(file?.text ?? '')).data ?? [];
  return script === undefined ? undefined : { script, args };
}
