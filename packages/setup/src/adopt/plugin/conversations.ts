import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expandPath } from '@agent-cpr/config';
import { PLUGIN_FOLDER, readPluginConversations, storeRecords, type PluginConversations } from '@agent-cpr/peers';
import { shellQuote } from '@agent-cpr/proc';
import { counted } from '@agent-cpr/protocol';
import type { Site } from '../mover.ts';

/** The plugin writes under this home, whichever home it runs in. */
export const sharedHome = (): string => expandPath('~/.hermes', '.', process.env);

export const conversationsIn = (home: string): string => join(home, PLUGIN_FOLDER);

export const importCommand = (folder: string): string => `cpr conversations import ${shellQuote(folder)}`;

const read = (folder: string, { config }: Site): Promise<PluginConversations> =>
  readPluginConversations(folder, config, { agent: config.name });

function problemLines(folder: string, { problems }: PluginConversations): string[] {
  if (problems.length === 0) return [];
  return [`${folder} has ${counted(problems.length, 'problem')}; \`${importCommand(folder)} --dry-run\` says where.`];
}

/** Undefined when there is nothing in the folder. */
export async function planImport(
  folder: string,
  site: Site,
): Promise<{ action: string; warnings: string[] } | undefined> {
  const found = existsSync(folder) ? await read(folder, site) : undefined;
  if (!found?.files.length) return undefined;
  return {
    action: `Copy ${counted(found.records.length, 'exchange')} from ${folder} into the conversations of ${site.config.name}.`,
    warnings: problemLines(folder, found),
  };
}

export async function importConversations(folders: readonly string[], site: Site): Promise<string[]> {
  const notes: string[] = [];
  for (const folder of folders.filter((each) => existsSync(each))) {
    const found = await read(folder, site);
    await storeRecords(site.client.peers, found.records, site.timeoutMs);
    notes.push(`Imported ${counted(found.records.length, 'exchange')} from ${folder}.`, ...problemLines(folder, found));
  }
  return notes;
}
