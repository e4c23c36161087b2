import type { Command } from 'commander';
import { addExamples } from '../help.ts';
import { viaOption } from '../recovery/command-line.ts';

export function addRecoverCommand(program: Command): void {
  const command = program
    .command('recover')
    .summary('Find what is wrong by any route that answers, and repair it.')
    .description(
      'Ping, read the status, restart a dead or deaf gateway, and remove a session that plainly keeps it down.',
    )
    .argument('<agent>', 'One name.')
    .option('--confirm', 'Make the repairs. Without it nothing is changed.')
    .option('--session <id>', 'Back up and remove this session.')
    .addOption(viaOption('Use only this route. Default: each one that the config has, in this order.'))
    .action(async (agent: string) => (await import('../recovery/recover.ts')).runRecover(agent, command));
  addExamples(command, ['recover clomp', 'recover clomp --confirm', 'recover clomp --confirm --via ssh']);
}
