import type { Command } from 'commander';
import { addExamples } from '../help.ts';
import { definerFor } from './define.ts';
import { parseSpan } from './values.ts';

export function addOpsCommands(program: Command): void {
  const ops = program
    .command('ops')
    .description('Run the agents that find what is wrong, and work through their findings.')
    .option('--ops <file>', "The crew's settings; by default ops.yaml beside the config.");
  const define = definerFor(ops, () => import('../ops/index.ts'));
  define('install', 'install', 'Add what the crew lacks: its settings, keys and jobs.', ['--dry-run', '']).option(
    '--dry-run',
    'Say what would be added, and change nothing.',
  );
  define('run <name>', 'run', 'Run docs-sync, compliance, digest, kubescape, drift or docs, and publish its report.', [
    'digest --dry-run',
    'kubescape --input scan.json',
  ])
    .option('--input <file>', 'For kubescape, a scan to read. For docs, an idea or a brief.')
    .option('--dry-run', 'Print the report, and write nothing.');
  define('findings', 'findings', "List each source's latest findings.", ['', '--source disks --all'])
    .option('--source <name>', "Only that source's.")
    .option('--all', 'Also those that are acknowledged.');
  define('ack <id>', 'ack', 'Set a finding aside for a time. When that ends, it returns.', [
    'disk-full-3f9a01c2d4 --for 14d --why "New disk ordered"',
  ])
    .requiredOption('--for <duration>', 'How long, up to a year. 0s ends an acknowledgement.', parseSpan)
    .requiredOption('--why <text>', 'The reason, which the report shows.');
  define('fix <id>', 'fix', 'Open a pull request that mends a time zone or logging finding.', [
    'container-timezone-3f9a01c2d4 --dry-run',
  ])
    .option('--token-file <file>', 'Holds your own forge token; by default fix.token_file in ops.yaml.')
    .option('--dry-run', 'Print the change, and write nothing.');
  define('forget <source>', 'forget', 'Drop the findings of a source that no longer runs.', ['my-script']);
  ops.helpCommand('help [command]', "Show a command's help.");
  addExamples(ops, ['ops run digest --dry-run', 'ops findings']);
}
