import { addRecoveryCommands } from '../commands/recovery.ts';
import { runCommands } from '../run-commands.ts';

/** The recovery commands alone, as a bundle of their own: they must start fast, however many others there are. */
export const main = (args: string[]): Promise<void> => runCommands(args, addRecoveryCommands);
