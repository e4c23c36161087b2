import { VERSION } from '@agent-cpr/protocol';
import { Command, type OutputConfiguration } from 'commander';
import { addGlobalOptions } from './globals.ts';
import { styleFor, wantsColour } from './style.ts';

/** `cpr` with no commands yet. An action awaits all its work, and throws a MeshError to fail. */
export function rootProgram(output: OutputConfiguration = {}): Command {
  const program = new Command('cpr')
    .description('Diagnose and repair always-on AI agents over NATS.')
    .exitOverride()
    .configureOutput({
      getOutHasColors: () => wantsColour(process.stdout),
      getErrHasColors: () => wantsColour(process.stderr),
      ...output,
    })
    .configureHelp({
      showGlobalOptions: true,
      styleTitle: (title) => styleFor({ isTTY: true }).bold(title),
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim(),
    })
    .helpOption('-h, --help', 'Show this help.');
  addGlobalOptions(program);
  program.version(VERSION, '-V, --version', 'Show the version.');
  return program;
}
