import type { Command } from 'commander';
import { addExamples } from '../help.ts';

export function addBackupCommands(program: Command): void {
  const backup = program
    .command('backup <file>')
    .description('Write the jobs, their history and the events to one file.')
    .option('--force', 'Replace the file if it exists.')
    .action(async () => (await import('../cron/backup.ts')).backup(backup));
  addExamples(backup, ['backup mesh.backup', 'backup /srv/backups/mesh.backup --force']);
  const restore = program
    .command('restore <file>')
    .description('Check a backup, and write it to a server that has no jobs.')
    .action(async () => (await import('../cron/backup.ts')).restore(restore));
  addExamples(restore, ['restore mesh.backup']);
}
