import type { Command } from 'commander';
import { addExamples } from '../help.ts';

export function addFleetCommand(program: Command): void {
  const command = program
    .command('fleet')
    .description('Show every agent, also those that should be there and are silent.')
    .option('--watch', 'Keep it up to date, until Ctrl-C. A pipe gets each change as a line.')
    .action(async () => (await import('../fleet/run.ts')).runFleet(command));
  addExamples(command, ['fleet', 'fleet --watch', 'fleet --json']);
}
