import type { Command } from 'commander';
import type { AdoptFlags } from '../adopt/run.ts';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';

export function addAdoptCommand(program: Command): void {
  const command = program
    .commandsGroup('Set up:')
    .command('adopt')
    .description("Show how this account's older daemon, Hermes jobs, rotation and A2A plugin would move in.")
    .option('--confirm', 'Carry the move out, or finish one that was interrupted.')
    .option('--undo', 'Put everything back.')
    .option('--force', 'With --undo: go on without a mesh that does not answer, and stop runs in progress.')
    .option('--name <name>', "The agent's name; by default the config's, the older daemon's, or your user name.")
    .action(async (flags: AdoptFlags) => {
      await (await import('../adopt/run.ts')).runAdopt(globalsOf(command), flags);
    });
  addExamples(command, ['adopt', 'adopt --confirm', 'adopt --undo']);
}
