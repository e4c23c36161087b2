import { join } from 'node:path';
import { expandPath, type Config } from '@agent-cpr/config';
import { PLUGIN_FOLDER, readPluginConversations, storeRecords, type TaskRecord } from '@agent-cpr/peers';
import { counted, EXIT, isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { raiseExitStatus, report } from '../output.ts';
import { clean, columns, indent } from '../style.ts';
import { peersOf } from './stored.ts';

interface Flags {
  dryRun?: boolean;
  agent?: string;
  rename?: string[];
}

export async function importPlugin(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const config = await configOf(command);
  const { dryRun = false, agent = config.name, rename = [] } = command.opts<Flags>();
  if (!isName(agent)) throw new MeshError('usage', `--agent must be ${NAME_RULE}.`);
  const names = new Map(rename.map(parseRename));
  const path = expandPath(command.args[0] ?? usualFolder(config), '.', process.env);
  const { files, records, problems } = await readPluginConversations(path, config, { agent, names });

  const stored = dryRun ? undefined : await storeRecords(await peersOf(command), records, globals.timeout);
  const ok = problems.length === 0;
  if (!ok) raiseExitStatus(EXIT.failed);
  const amount = `${counted(records.length, 'exchange')} of ${agent} from ${counted(files.length, 'file')} at ${path}`;
  const summary = { ok, dry_run: dryRun, files: files.length, exchanges: records.length, problems };
  report(globals, { ...summary, ...(stored ?? { records }) }, () => [
    stored ? `Imported ${amount}: ${stored.added} new, ${stored.known} known already.` : `Would import ${amount}.`,
    ...indent(columns(countsByPeer(records, agent))),
    ...problems.map(({ file, line, message }) => clean(`${file}${line ? `:${line}` : ''}: ${message}`)),
  ]);
}

function usualFolder({ gateway }: Config): string {
  return join(gateway.kind === 'hermes' ? gateway.home : '~/.hermes', PLUGIN_FOLDER);
}

function parseRename(typed: string): [string, string] {
  const [, old, name = ''] = /^([^=]*)=(.*)$/.exec(typed) ?? [];
  if (old !== undefined && isName(name)) return [old.toLowerCase(), name];
  throw new MeshError('usage', `--rename takes FOLDER=NAME, not ${JSON.stringify(typed)}.`, {
    nextStep: `A name is ${NAME_RULE}.`,
  });
}

function countsByPeer(records: readonly TaskRecord[], agent: string): string[][] {
  const counts = new Map<string, number>();
  for (const { from, to } of records) {
    const peer = from === agent ? to : from;
    counts.set(peer, (counts.get(peer) ?? 0) + 1);
  }
  return [...counts].map(([peer, count]) => [clean(peer), String(count)]);
}
