import type { Installed, Uninstalled } from '@agent-cpr/setup';
import { InvalidArgumentError, type Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { cprCommand } from '../invocation.ts';
import { print, report } from '../output.ts';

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
    .description('Run a NATS server and a daemon here, until Ctrl-C.')
    .option('--port <number>', "The server's port on 127.0.0.1; by default the config's, or 4222.", parsePort)
    .option('--practice', 'Run two practice agents, as happens where there is no Hermes.')
    .option('--only <services>', 'Run only these, separated by commas: nats, cpr.')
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
    .description("Run this user's daemon as a systemd service, now and after each boot.")
    .option('--name <name>', "The agent's name; by default that of the unit it replaces, or the config's.")
    .option('--hermes-home <dir>', 'The Hermes home to look after.')
    .action(async (options: { name?: string; hermesHome?: string }) => {
      const { install } = await import('@agent-cpr/setup');
      const globals = globalsOf(command);
      const installed = await install({ ...globals, ...options, timeoutMs: globals.timeout });
      report(globals, { ok: true, ...installed }, () => installedLines(installed));
    });
  addExamples(command, ['install', 'install --name rune --nats nats://mink:4222']);
}

function addUninstall(program: Command): void {
  const command = program
    .command('uninstall')
    .description('Remove that service, and put back the one that it replaced.')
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

function installedLines({ agent, servers, unit, verified, backup, linger_command }: Installed): string[] {
  const where = servers.join(', ');
  return [
    `Installed and started ${unit}.`,
    verified === 'ping'
      ? `${agent} answers a ping at ${where}.`
      : `${agent} told systemd that it is ready, but was not pinged: no NATS server answers at ${where}. It connects once one does.`,
    ...(backup ? [`The unit that it replaced is kept in ${backup}; \`${cprCommand()} uninstall\` puts it back.`] : []),
    'Its log: journalctl --user-unit agent-cpr',
    ...(linger_command
      ? [
          '',
          'Lingering is off, so the daemon stops at your last logout and does not start at boot. Turn it on:',
          `  ${linger_command}`,
        ]
      : []),
  ];
}

function uninstalledLines({ unit, removed, restored, running, drop_ins }: Uninstalled): string[] {
  return [
    removed
      ? `Stopped and removed ${unit}. The config, the state and the gateway are as they were.`
      : `${unit} is not installed.`,
    ...(drop_ins ? [`Its drop-ins were moved to ${drop_ins}.`] : []),
    ...(restored ? [`The unit that it had replaced is back, and is ${running ? 'running' : 'not running'}.`] : []),
  ];
}
