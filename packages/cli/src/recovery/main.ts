import { letReadsBlock } from '@agent-cpr/files';
import { isCommandName } from '@agent-cpr/protocol';
import { addRecoveryCommand, addRecoveryCommands } from '../commands/recovery.ts';
import { runCommands } from '../run-commands.ts';

/** The recovery commands alone, as a bundle of their own: they must start fast, however many others there are. */
export function main(args: string[]): Promise<void> {
  letReadsBlock();
  const [name = ''] = args;
  return runCommands(args, isCommandName(name) ? (program) => addRecoveryCommand(program, name) : addRecoveryCommands);
}
