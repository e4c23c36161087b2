import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';

export function addHermesPluginCommand(program: Command): void {
  const command = program
    .commandsGroup('Set up:')
    .command('hermes-plugin')
    .description('Install the Hermes plugin that adds /a2a to its chats.')
    .action(async () => {
      const { installHermesPlugin } = await import('../hermes-plugin.ts');
      await installHermesPlugin(await configOf(command), globalsOf(command));
    });
  addExamples(command, ['hermes-plugin']);
}
