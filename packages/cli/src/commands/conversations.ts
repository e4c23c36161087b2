import type { Command } from 'commander';
import type * as actions from '../conversations/index.ts';
import { addExamples } from '../help.ts';
import { parseCount } from './cron.ts';

export function addConversationCommands(program: Command): void {
  const run = (action: keyof typeof actions, command: Command): Command =>
    command.action(async () => (await import('../conversations/index.ts'))[action](command));
  const group = program.command('conversations').description('Read, search, export and import what agents said.');
  addExamples(run('list', group), ['conversations', 'conversations show clomp']);
  const define = (usage: string, action: keyof typeof actions, description: string, examples: string[]): Command => {
    const command = run(action, group.command(usage).description(description));
    return addExamples(
      command,
      examples.map((example) => `conversations ${command.name()} ${example}`.trim()),
    );
  };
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
