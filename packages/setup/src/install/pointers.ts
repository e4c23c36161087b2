import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { packageRoot } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { hermesPluginFolder, readPluginCommand, writeHermesPlugin } from './hermes-plugin.ts';
import { LINKED_COMMANDS, linkedScript, writeLink } from './links.ts';

/** Something outside the units that names the package by its path: a link from `cpr link`, or the Hermes plugin. */
export interface Pointer {
  kind: 'link' | 'plugin';
  path: string;
  /** Points it at this copy, and returns whether that changed it. */
  renew(): Promise<boolean>;
}

/**
 * Those on this PATH or in the gateway's home that name this copy, the one in `earlierRoot`, or one that is gone.
 * Any other belongs to a second installation.
 */
export async function findPointers(
  gateway: Config['gateway'] | undefined,
  searchPath: string,
  earlierRoot: string = packageRoot(),
): Promise<Pointer[]> {
  const scripts = [packageRoot(), earlierRoot].map((root) => join(root, 'bin', 'cpr.cjs'));
  const isOurs = (script: string): boolean => scripts.includes(script) || !existsSync(script);
  const pointers: Pointer[] = [];
  for (const folder of new Set(searchPath.split(delimiter).filter((entry) => isAbsolute(entry))))
    for (const name of LINKED_COMMANDS) {
      const path = join(folder, name);
      const script = await linkedScript(path);
      if (script && isOurs(script))
        pointers.push({ kind: 'link', path, renew: async () => (await writeLink(name, path)) === 'created' });
    }
  if (gateway?.kind !== 'hermes') return pointers;
  const path = hermesPluginFolder(gateway.home);
  const command = await readPluginCommand(path);
  if (command && isOurs(command.script))
    pointers.push({ kind: 'plugin', path, renew: () => writeHermesPlugin(path, command.args) });
  return pointers;
}

/** The services are up by now, so one that cannot be written is only a warning. */
export async function renewPointers(pointers: Pointer[]): Promise<{ renewed: string[]; warnings: string[] }> {
  const outcome = { renewed: [] as string[], warnings: [] as string[] };
  for (const pointer of pointers)
    try {
      if (await pointer.renew()) outcome.renewed.push(pointer.path);
    } catch (error) {
      const command = pointer.kind === 'link' ? `cpr link ${join(pointer.path, '..')}` : 'cpr hermes-plugin';
      outcome.warnings.push(`Cannot update ${pointer.path} (${messageOf(error)}). Run \`${command}\` as its owner.`);
    }
  return outcome;
}
