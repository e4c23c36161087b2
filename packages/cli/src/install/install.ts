import { dirname } from 'node:path';
import { install, isNewerThanThis, type Installed, type InstallOptions } from '@agent-cpr/setup';
import type { Globals } from '../globals.ts';
import { asTyped, cprCommand } from '../invocation.ts';
import { print, report, warn } from '../output.ts';
import { columns, indent } from '../style.ts';

const UNIT_ACTIONS = {
  written: 'installed and started',
  unchanged: 'unchanged, and running',
  removed: 'no longer needed, and removed',
};

export async function runInstall(globals: Globals, options: InstallOptions): Promise<void> {
  const say = (line: string): void => print([line], process.stderr);
  const installed = await install({ ...globals, ...options, timeoutMs: globals.timeout, say });
  report(globals, { ok: true, ...installed }, () => installedLines(installed));
  warn(
    globals,
    installed.warnings.map((text) => asTyped(text)),
  );
}

function installedLines(installed: Installed): string[] {
  const { agent, servers, unit, units, verified, renewed, backup, linger_command } = installed;
  const where = servers.join(', ');
  return [
    `In ${dirname(unit)}:`,
    ...indent(columns(units.map(({ name, action }) => [name, UNIT_ACTIONS[action]]))),
    versionLine(installed),
    verified === 'ping'
      ? `${agent} answers a ping at ${where}.`
      : `${agent} told systemd that it is ready, but was not pinged: no NATS server answers at ${where}. It connects once one does.`,
    ...renewed.map((path) => `Updated ${path}.`),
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

function versionLine({ version, previous }: Installed): string {
  if (!previous) return `This is agent-cpr ${version}.`;
  if (previous.version === version) return `Moved from another copy of agent-cpr ${version} to this one.`;
  return `${isNewerThanThis(previous) ? 'Went back' : 'Upgraded'} from agent-cpr ${previous.version} to ${version}.`;
}
