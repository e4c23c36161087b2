import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { parseSpan } from './values.ts';

/** Adds install, upgrade and uninstall. */
export function addInstallCommands(program: Command): void {
  const install = program
    .command('install')
    .description('Run the daemon, and the other services that belong here, under systemd.')
    .option('--name <name>', "The agent's name; by default that of the unit it replaces, or the config's.")
    .option('--hermes-home <dir>', 'The Hermes home to look after.');
  addExamples(installing(install, false), ['install', 'install --name rune --nats nats://mink:4222']);

  const upgrade = program
    .command('upgrade')
    .description('Move the installed services onto this version, once npm has installed it. It downloads nothing.');
  addExamples(installing(upgrade, true), ['upgrade', 'upgrade --wait 2h']);

  const uninstall = program
    .command('uninstall')
    .description('Stop and remove those services, and put back the one that they replaced. The data stays.')
    .option('--purge', 'Also delete the config, the keys, the jobs and their history. Alone, it only lists them.')
    .option('--confirm', 'With --purge, delete them.')
    .action(async (options: { purge?: boolean; confirm?: boolean }) =>
      (await import('../install/uninstall.ts')).runUninstall(globalsOf(uninstall), options),
    );
  addExamples(uninstall, ['uninstall', 'uninstall --purge', 'uninstall --purge --confirm']);
}

function installing(command: Command, isUpgrade: boolean): Command {
  return command
    .option(
      '--wait <duration>',
      'How long runs in progress may go on before they are ended; 30s by default.',
      parseSpan,
    )
    .action(async ({ wait, ...flags }: { name?: string; hermesHome?: string; wait?: number }) =>
      (await import('../install/install.ts')).runInstall(globalsOf(command), { ...flags, waitMs: wait, isUpgrade }),
    );
}
