import type { Command } from 'commander';
import { cprCommand } from './invocation.ts';
import { indent, styleFor } from './style.ts';

/** Ends a command's help with examples, given as the words after `cpr`. */
export function addExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText('after', ({ error }) => {
    const style = styleFor(error ? process.stderr : process.stdout);
    const cpr = cprCommand();
    return ['', style.bold('Examples:'), ...indent(examples.map((example) => `${cpr} ${example}`))].join('\n');
  });
}
