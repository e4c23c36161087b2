import { MeshError } from '@agent-cpr/protocol';
import { CommanderError, type Command } from 'commander';
import { asMeshError } from './errors.ts';

const FIRST_STEPS = 'New here? `cpr up` tries it all in this terminal, and `cpr init` makes a mesh to keep.';

/** Commands of other programs. By spelling alone, `restart` would be taken for `restore`. */
const HABITS = new Map([
  ['start', '`cpr up` runs the services in this terminal, and `cpr install` runs them under systemd.'],
  ['stop', 'Ctrl-C ends `cpr up`. What is installed stops with `systemctl --user stop agent-cpr.target`.'],
  ['restart', 'Did you mean restart-gateway?'],
  ['list', '`cpr fleet` lists the agents, and `cpr cron list` the jobs.'],
  ['version', 'cpr --version'],
]);

/** Whatever ended a command. Wrong usage points to the command's help, unless it has a better next step. */
export function commandError(thrown: unknown, program: Command): MeshError {
  const path = commandsNamed(program);
  const seeHelp = `See \`${path.map((command) => command.name()).join(' ')} --help\`.`;
  if (thrown instanceof CommanderError) return parserError(thrown, path.at(-1) ?? program, seeHelp);
  const error = asMeshError(thrown);
  if (error.code !== 'usage' || error.nextStep) return error;
  return new MeshError('usage', error.message, { nextStep: seeHelp, cause: error });
}

/** The parser's complaint, in the form of every other error. */
function parserError({ code, message }: CommanderError, command: Command, seeHelp: string): MeshError {
  if (code === 'commander.help')
    return new MeshError('usage', 'Name one of the commands that --help lists.', {
      nextStep: command.parent ? seeHelp : FIRST_STEPS,
    });
  const [fault = '', guess] = message.replace(/^error: /, '').split(/\n\((Did you mean .*)\)$/);
  const sentence = fault.charAt(0).toUpperCase() + fault.slice(1).replace(/\.?$/, '.');
  const habit = code === 'commander.unknownCommand' && !command.parent ? HABITS.get(command.args[0] ?? '') : undefined;
  const hint = code === 'commander.excessArguments' ? excessHint(command) : '';
  return new MeshError('usage', sentence, { nextStep: habit ?? guess ?? hint + seeHelp });
}

function excessHint({ registeredArguments, options }: Command): string {
  if (registeredArguments.length > 0) return 'Put a text of several words in quotes. ';
  return options.some(({ long }) => long === '--name') ? 'A name goes after --name. ' : '';
}

/** The program, and each command below it that the arguments name. */
function commandsNamed(parent: Command): Command[] {
  const known = parent.commands.find((command) => command.name() === parent.args[0]);
  return [parent, ...(known ? commandsNamed(known) : [])];
}
