import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { isCommandName } from '@agent-cpr/protocol';
import { CommanderError, type Command } from 'commander';
import { addEveryCommand } from '../../packages/cli/src/program.ts';
import { readOrder } from '../../packages/cli/src/recovery/command-line.ts';
import { rootProgram } from '../../packages/cli/src/root.ts';
import { parseArguments } from '../../packages/teams/src/a2a/parse.ts';
import { parseSpawnArguments } from '../../packages/teams/src/a2a/spawn/options.ts';

const { scripts } = JSON.parse(readFileSync(join(packageRoot(), 'package.json'), 'utf8'));

function withoutActions(command: Command) {
  command.commands.forEach(withoutActions);
  const name = command.name();
  // A group that is given an action would take any word.
  if (command.commands.length === 0 || name === 'conversations') command.action(() => {});
  // The params of a recovery command are checked after the parse.
  if (isCommandName(name) && command.parent?.name() === 'cpr')
    command.action(() => {
      const { refusal } = readOrder(name, command);
      if (refusal) throw refusal;
    });
  return command;
}

const definitions = () => withoutActions(addEveryCommand(rootProgram({ writeOut() {}, writeErr() {} })));

/** Throws unless the real definitions take these words. Other people's programs pass. */
export function parseCommand([program, ...args]: string[]): void {
  if (program === 'a2a') parseArguments(args);
  else if (program === 'a2a-spawn') parseSpawnArguments(args);
  else if (program === 'npm' && args[0] === 'run' && !(args[1] in scripts))
    throw new Error(`package.json has no script ${args[1]}.`);
  else if (program === 'sudo' && args.includes('cpr')) parseCommand(args.slice(args.indexOf('cpr')));
  else if (program === 'cpr' && args[0]?.startsWith('a2a')) parseCommand(args);
  else if (program === 'cpr') {
    try {
      definitions().parse(args, { from: 'user' });
    } catch (error) {
      if (!(error instanceof CommanderError && error.exitCode === 0)) throw error;
    }
  }
}

const CPR = definitions();

/** A command in a sentence may leave out its arguments, but what it names must exist. */
export function checkMention(span: string): void {
  const [program, ...words] = span.replace(/^npx |[[\]]/g, '').split(' ');
  if (program === 'npm') parseCommand([program, ...words]);
  if (program !== 'cpr' || words[0]?.startsWith('a2a')) return;
  const path = [CPR];
  for (const word of words) {
    const { commands } = path.at(-1)!;
    if (commands.length === 0 || !/^[a-z][a-z0-9-]*$/.test(word)) break;
    const named = commands.find((command) => command.name() === word);
    if (!named) throw new Error(`There is no command "${word}".`);
    path.push(named);
  }
  const flags = ['--help', ...path.flatMap(({ options }) => options.map(({ long }) => long))];
  const unknown = words.find((word) => /^--\w/.test(word) && !flags.includes(word));
  if (unknown) throw new Error(`It takes no ${unknown}.`);
}
