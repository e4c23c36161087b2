import { addEveryCommand } from './program.ts';
import { runCommands } from './run-commands.ts';

export const main = (args: string[]): Promise<void> => runCommands(args, addEveryCommand);
