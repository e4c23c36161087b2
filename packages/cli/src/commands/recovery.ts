import {
  COMMAND_NAMES,
  commands,
  formatDuration,
  LIMITS,
  type CommandDefinition,
  type CommandName,
} from '@agent-cpr/protocol';
import { InvalidArgumentError, type Command } from 'commander';
import type * as z from 'zod';
import { addExamples } from '../help.ts';
import { flagsOf, viaOption } from '../recovery/command-line.ts';
import { runRecovery } from '../recovery/run.ts';

/** Adds one subcommand for each entry in the command table. */
export function addRecoveryCommands(program: Command): void {
  for (const name of COMMAND_NAMES.filter((name) => commands[name].effect === 'reads'))
    addRecoveryCommand(program.commandsGroup('Diagnose:'), name);
  for (const name of COMMAND_NAMES.filter((name) => commands[name].effect !== 'reads'))
    addRecoveryCommand(program.commandsGroup('Repair:'), name);
}

export function addRecoveryCommand(program: Command, name: CommandName): void {
  const { summary, effect, params, argument, timeoutMs, examples }: CommandDefinition = commands[name];
  const order = effect === 'disrupts' ? ' Several agents are taken one at a time, up to the first failure.' : '';
  const command = program
    .command(name)
    .summary(summary)
    .description(`${summary} Waits up to ${formatDuration(timeoutMs)} for a reply.${order}`);
  const shape: Record<string, z.ZodType> = params.shape;
  const schema = argument === undefined ? undefined : shape[argument];
  if (schema) {
    command.argument('<agent>', 'A name, or several joined by commas.');
    command.argument(schema._zod.optin === 'optional' ? `[${argument}]` : `<${argument}>`, schema.description);
  } else command.argument('<agent...>', 'One or more names.');
  for (const { option } of flagsOf(name)) command.addOption(option);
  if (effect !== 'reads') command.option('--id <id>', 'A retry with the same id gets the first outcome.', parseId);
  command.addOption(viaOption('How to reach the agent. Default: nats.'));
  addExamples(command, examples).action(() => runRecovery(name, command));
}

function parseId(id: string): string {
  if (id === '' || id.length > LIMITS.idChars)
    throw new InvalidArgumentError(`It must have 1 to ${LIMITS.idChars} characters.`);
  return id;
}
