import type { Task } from '@agent-cpr/calls';
import { headingOf, linesWith, speechesOf, type Speech } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { clean, columns, indent, type Style } from '../style.ts';
import { peersOf, storedTasks } from './stored.ts';

const USUAL_LIMIT = 50;

export async function list(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const conversations = await (await peersOf(command)).conversations({ timeoutMs: globals.timeout });
  report(globals, { ok: true, conversations }, (style) =>
    conversations.length === 0
      ? ['There are no conversations yet.']
      : columns([
          ['BETWEEN', 'EXCHANGES', 'PENDING', 'LAST (UTC)'].map(style.dim),
          ...conversations.map(({ parties, tasks, pending, last_at }) =>
            [parties.join(', '), String(tasks), String(pending), last_at.slice(0, 19).replace('T', ' ')].map(clean),
          ),
        ]),
  );
}

export async function show(command: Command): Promise<void> {
  const { limit = USUAL_LIMIT } = command.opts<{ limit?: number }>();
  printLatest(command, await storedTasks(command, { peer: command.args[0], limit: limit + 1 }), speechesOf);
}

export async function search(command: Command): Promise<void> {
  const { peer, limit = USUAL_LIMIT } = command.opts<{ peer?: string; limit?: number }>();
  const phrase = command.args[0]?.trim() ?? '';
  if (phrase === '') throw new MeshError('usage', 'The text to search for is empty.');
  const matches = (task: Task): Speech[] => linesWith(task, phrase);
  const accepts = (task: Task): boolean => matches(task).length > 0;
  printLatest(command, await storedTasks(command, { peer, limit: limit + 1, accepts }), matches);
}

/** One task beyond the limit shows that there are more. */
function printLatest(command: Command, found: Task[], shown: (task: Task) => Speech[]): void {
  const { limit = USUAL_LIMIT } = command.opts<{ limit?: number }>();
  const tasks = found.slice(-limit);
  const more = found.length > limit;
  report(globalsOf(command), { ok: true, tasks, more }, (style) => [
    ...(more ? [style.dim(`These are the latest ${limit}. A higher --limit shows more.`), ''] : []),
    ...tasks.flatMap((task, at) => [...(at > 0 ? [''] : []), ...exchangeLines(task, shown(task), style)]),
    ...(tasks.length === 0 ? ['Nothing was found.'] : []),
  ]);
}

/** What was said is set off by a bar, so that it cannot pass for a heading or another speaker. */
function exchangeLines(task: Task, speeches: readonly Speech[], style: Style): string[] {
  return [
    style.bold(headingOf(task).join(' · ')),
    ...speeches.flatMap(({ speaker, text }) => [`  ${style.cyan(speaker)}`, ...indent([text], style.dim('  | '))]),
  ];
}
