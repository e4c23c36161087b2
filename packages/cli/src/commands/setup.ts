import { dirname } from 'node:path';
import type { Installed, Uninstalled } from '@agent-cpr/setup';
import { InvalidArgumentError, type Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { cprCommand } from '../invocation.ts';
import { print, report } from '../output.ts';
import { columns, indent } from '../style.ts';

const UNIT_ACTIONS = {
  written: 'installed and started',
  unchanged: 'unchanged, and running',
  removed: 'no longer needed, and removed',
};

/** Adds up, install and uninstall. */
export function addSetupCommands(program: Command): void {
  program.commandsGroup('Set up:');
  addUp(program);
  addInstall(program);
  addUninstall(program);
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

function addInstall(program: Command): void {
  const command = program
    .command('install')
    .description('Run the daemon, and the other services that belong here, under systemd.')
    .option('--name <name>', "The agent's name; by default that of the unit it replaces, or the config's.")
    .option('--hermes-home <dir>', 'The Hermes home to look after.')
    .action(async (options: { name?: string; hermesHome?: string }) => {
      const { install } = await import('@agent-cpr/setup');
      const globals = globalsOf(command);
      const installed = await install({
        ...globals,
        ...options,
        timeoutMs: globals.timeout,
        say: (line) => print([line], process.stderr),
      });
      report(globals, { ok: true, ...installed }, () => installedLines(installed));
    });
  addExamples(command, ['install', 'install --name rune --nats nats://mink:4222']);
}

function addUninstall(program: Command): void {
  const command = program
    .command('uninstall')
    .description('Remove those services, and put back the one that they replaced.')
    .action(async () => {
      const { uninstall } = await import('@agent-cpr/setup');
      const outcome = await uninstall();
      report(globalsOf(command), { ok: true, ...outcome }, () => uninstalledLines(outcome));
    });
  addExamples(command, ['uninstall']);
}

export function parsePort(text: string): number {
  const port = Number(text);
  if (!/^\d+$/.test(text) || port < 1 || port > 65_535) throw new InvalidArgumentError('A port is from 1 to 65535.');
  return port;
}

function installedLines({ agent, servers, unit, units, verified, backup, linger_command }: Installed): string[] {
  const where = servers.join(', ');
  return [
    `In ${dirname(unit)}:`,
    ...indent(columns(units.map(({ name, action }) => [name, UNIT_ACTIONS[action]]))),
    verified === 'ping'
      ? `${agent} answers a ping at ${where}.`
      : `${agent} told systemd that it is ready, but was not pinged: no NATS server answers at ${where}. It connects once one does.`,
    ...(backup ? [`The unit that it replaced is kept in ${backup}; \`${cprCommand()} uninstall\` puts it back.`] : []),
    "The logs: journalctl --user-unit 'agent-cpr*'",
    ...(linger_command
      ? [
          '',
          'Lingering is off, so the daemon stops at your last logout and does not start at boot. Turn it on:',
          `  ${linger_command}`,
        ]
      : []),
  ];
}

function uninstalledLines({ unit, removed, restored, running, units }: Uninstalled): string[] {
  return [
    removed
      ? `Stopped and removed ${units.map(({ name }) => name).join(', ')}. The config, the keys, the state and the gateway are as they were.`
      : `${unit} is not installed.`,
    ...units.flatMap(({ name, drop_ins }) => (drop_ins ? `The drop-ins of ${name} were moved to ${drop_ins}.` : [])),
    ...(restored
      ? [`The unit that the daemon's had replaced is back, and is ${running ? 'running' : 'not running'}.`]
      : []),
  ];
}
