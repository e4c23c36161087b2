import { Argument, type Command } from 'commander';
import { SHELLS, type Shell } from '../completion/shells.ts';
import { completionPoints } from '../completion/tree.ts';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { report } from '../output.ts';

export function addCompletionCommand(program: Command): void {
  const command = program
    .command('completion')
    .description('Print a script that completes commands and flags in your shell.')
    .addArgument(new Argument('<shell>', 'Your shell.').choices(Object.keys(SHELLS)))
    .action((shell: Shell) => {
      const script = SHELLS[shell](completionPoints(program));
      report(globalsOf(command), { shell, script }, () => [script]);
    });
  addExamples(command, [
    'completion bash > ~/.local/share/bash-completion/completions/cpr',
    'completion zsh > "${fpath[1]}/_cpr"',
    'completion fish > ~/.config/fish/completions/cpr.fish',
  ]);
}
