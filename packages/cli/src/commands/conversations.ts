import type { Command } from 'commander';
import type * as actions from '../conversations/index.ts';
import { addExamples } from '../help.ts';
import { definerFor } from './define.ts';
import { parseCount } from './values.ts';

export function addConversationCommands(program: Command): void {
  const load = (): Promise<typeof actions> => import('../conversations/index.ts');
  const group = program.command('conversations').description('Read, search, export and import what agents said.');
  group.action(async () => (await load()).list(group));
  addExamples(group, ['conversations', 'conversations show clomp']);
  const define = definerFor(group, load);
  const limit = ['--limit <number>', 'Only the latest this many exchanges; 50 by default.'] as const;

  define('list', 'list', 'List who has talked to whom. This is the default.', ['']);
  define('show <peer>', 'show', "Print one peer's exchanges, the oldest first.", ['clomp', 'clomp --limit 5']).option(
    ...limit,
    (text) => parseCount(text),
  );
  define('search <text>', 'search', 'Find the lines that hold a text, in any letter case.', ['"disk full"'])
    .option('--peer <name>', "Only in this peer's exchanges.")
    .option(...limit, (text) => parseCount(text));
  define('export [peer]', 'exportMarkdown', 'Write the exchanges as Markdown.', ['clomp --output clomp.md']).option(
    '--output <file>',
    'Write to this file, which only you may read, rather than print.',
  );
  define('import [path]', 'importPlugin', "Import the hermes-a2a plugin's files. It is safe to repeat.", [
    '--dry-run',
    '~/.hermes/a2a_conversations --rename 127_0_0_1_8081=clomp',
  ])
    .option('--dry-run', 'Only say what would be imported. Needs no server.')
    .option('--agent <name>', "Whose conversations they are; by default this config's agent.")
    .option('--rename <old=new...>', "Give a peer another name than its folder's.");
}
