import type { Command } from 'commander';
import { addExamples } from '../help.ts';

type Action = (command: Command) => void | Promise<void>;

/** Each example is what follows the command's name. */
export type Define<Actions> = (
  usage: string,
  action: keyof Actions,
  description: string,
  examples: string[],
) => Command;

/** Defines commands below `parent`. Their actions are loaded only when one of them runs. */
export function definerFor<Actions extends Record<keyof Actions, Action>>(
  parent: Command,
  loadActions: () => Promise<Actions>,
): Define<Actions> {
  const prefix = parent.parent ? `${parent.name()} ` : '';
  return (usage, action, description, examples) => {
    const command: Command = parent
      .command(usage)
      .description(description)
      .action(async () => (await loadActions())[action](command));
    const lines = examples.map((example) => `${prefix}${command.name()} ${example}`.trim());
    return addExamples(command, lines);
  };
}
