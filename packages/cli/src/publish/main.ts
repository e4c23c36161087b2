import { addGateCommands } from '../commands/gates.ts';
import { runCommands } from '../run-commands.ts';
import { publish } from './publish.ts';

export const main = (args: string[]): Promise<void> =>
  runCommands(args, (program) => addGateCommands(program, publish));
