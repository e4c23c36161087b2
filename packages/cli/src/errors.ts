import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Command, CommanderError } from 'commander';

export function asMeshError(thrown: unknown): MeshError {
  return thrown instanceof MeshError ? thrown : new MeshError('failed', messageOf(thrown), { cause: thrown });
}

/** The parser's complaint, in the form of every other error. */
export function usageError(error: CommanderError, program: Command): MeshError {
  if (error.code === 'commander.help') return new MeshError('usage', 'Name one of the commands that --help lists.');
  const [fault = '', guess] = error.message.replace(/^error: /, '').split(/\n\((Did you mean .*)\)$/);
  const sentence = fault.charAt(0).toUpperCase() + fault.slice(1).replace(/\.?$/, '.');
  const quoting = error.code === 'commander.excessArguments' ? 'Put a text of several words in quotes. ' : '';
  return new MeshError('usage', sentence, {
    nextStep: guess ?? `${quoting}See \`${['cpr', ...namedCommands(program)].join(' ')} --help\`.`,
  });
}

function namedCommands(parent: Command): string[] {
  const known = parent.commands.find((command) => command.name() === parent.args[0]);
  return known ? [known.name(), ...namedCommands(known)] : [];
}
