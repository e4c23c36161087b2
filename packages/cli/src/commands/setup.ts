import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { cprCommand } from '../invocation.ts';
import { print, report } from '../output.ts';
import { addInstallCommands } from './install.ts';
import { parsePort } from './values.ts';

/** Adds up, and the commands for systemd. */
export function addSetupCommands(program: Command): void {
  program.commandsGroup('Set up:');
  addUp(program);
  addInstallCommands(program);
}

function addUp(program: Command): void {
  const command = program
    .command('up')
    .description(
      'Run a NATS server, a daemon, an orchestrator, a worker, a bridge and the web page here, until Ctrl-C.',
    )
    .option('--port <number>', "The server's port on 127.0.0.1; by default the config's, or 4222.", parsePort)
    .option('--practice', 'Run two practice agents, as happens where there is no Hermes.')
    .option(
      '--only <services>',
      'Run only these, separated by commas: nats, cpr, orchestrator, worker, bridge, gate, web.',
    )
    .action(async (options: { port?: number; practice?: boolean; only?: string }) => {
      const { up } = await import('@agent-cpr/setup');
      const globals = globalsOf(command);
      await up(
        { ...globals, ...options, program: cprCommand() },
        {
          say: (line) => print([line], process.stderr),
          ready: ({ lines, ...facts }) => report(globals, { ok: true, ...facts }, () => lines),
        },
      );
    });
  addExamples(command, ['up', 'up --practice --port 4223', 'up --only cpr --nats nats://mink:4222']);
}
