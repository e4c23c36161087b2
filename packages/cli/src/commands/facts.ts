import type { Command } from 'commander';
import type * as actions from '../facts/index.ts';
import { addExamples } from '../help.ts';

export function addFactsCommands(program: Command): void {
  const facts = program.command('facts').description('Publish and read what runs on each host.');
  const define = (usage: string, action: keyof typeof actions, description: string, examples: string[]): Command => {
    const command: Command = facts
      .command(usage)
      .description(description)
      .action(async () => (await import('../facts/index.ts'))[action](command));
    return addExamples(command, examples);
  };
  define('push', 'push', "Collect this host's facts, and publish them. Each part gets 20s or --timeout.", [
    'facts push --dry-run',
    'facts push',
  ])
    .option('--dry-run', 'Print them, and send nothing.')
    .option('--host <name>', "The name to publish under; this host's by default.");
  define('show [host]', 'show', "List the hosts that have facts, or show one host's.", [
    'facts show',
    'facts show nas --json',
  ]).option('--ops <file>', "The crew's settings; ops.yaml beside the config by default.");
  define('forget <host>', 'forget', 'Drop the facts that a retired host pushed.', ['facts forget nas']);
  addExamples(facts, ['facts push', 'facts show']);
}
