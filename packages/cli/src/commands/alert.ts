import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';

export function addAlertCommand(program: Command): void {
  const command = program
    .commandsGroup('Set up:')
    .command('alert-test')
    .description('Send a test alert, and say whether each target accepted it.')
    .argument('[target...]', "Names under the config's targets; by default those in alerts.")
    .action(async (names: string[]) => {
      const { sendTestAlert } = await import('../alert-test.ts');
      await sendTestAlert(await configOf(command), names, globalsOf(command));
    });
  addExamples(command, ['alert-test', 'alert-test phone --json']);
}
