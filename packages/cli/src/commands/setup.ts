import type { Command } from 'commander';

/** Adds up, install and uninstall. */
export function addSetupCommands(program: Command): void {
  program.commandsGroup('Set up:');
}
