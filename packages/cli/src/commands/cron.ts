import type { Command } from 'commander';
import type * as actions from '../cron/index.ts';
import { addJobFlags } from '../cron/job-flags.ts';
import { addExamples } from '../help.ts';
import { definerFor, type Define } from './define.ts';
import { parseCount } from './values.ts';

type DefineCron = Define<typeof actions>;

export function addCronCommands(program: Command): void {
  const cron = program.command('cron').description('Schedule jobs, and see how each run went.');
  const define = definerFor(cron, () => import('../cron/index.ts'));
  cron.commandsGroup('Define:');
  addDefining(define);
  cron.commandsGroup('Look:');
  addLooking(define);
  cron.commandsGroup('Control:');
  addControlling(define);
  cron.commandsGroup('Other:').helpCommand('help [command]', "Show a command's help.");
  addExamples(cron, ['cron apply jobs.yaml', 'cron list', 'cron run briefing --wait', 'cron status']);
}

function addDefining(define: DefineCron): void {
  define('apply <file>', 'apply', 'Apply all jobs of a YAML file, or none. "-" reads stdin.', [
    'jobs.yaml --dry-run',
    'jobs.yaml --prune',
  ])
    .option('--dry-run', 'Show what would change, and change nothing.')
    .option('--prune', 'Remove the jobs that the file does not have.');
  addJobFlags(
    define('add <name>', 'add', 'Add one job. It never replaces a different job of that name.', [
      'disk-watch --schedule "every 5m" --script "df -h /srv" --deliver local',
      'briefing --schedule "30 5 * * *" --timezone Europe/Berlin --prompt "Summarise the night."',
    ]),
  ).option('--dry-run', 'Show the job, and add nothing.');
  define('import <file>', 'importJobs', "Take over the jobs in Hermes' jobs.json.", [
    '~/.hermes/cron/jobs.json --dry-run',
    'jobs.json --host clomp --hermes-home /home/clomp/.hermes',
  ])
    .option('--dry-run', 'Print the jobs as YAML, and change nothing. Needs no server.')
    .option('--host <name>', "The worker beside that Hermes; this host's by default.")
    .option('--hermes-home <dir>', 'The home that the file belongs to; by default the one it lies in.');
  define('export', 'exportJobs', 'Print every job as YAML that apply takes back.', ['> jobs.yaml']);
  define('next <schedule>', 'next', 'Say what a schedule means, and when it fires. Needs no server.', [
    '"30 5 * * 1-5" --tz Europe/Berlin',
    '"every 90m" --from 2027-03-01T00:00:00Z --count 10',
  ])
    .option('--tz <zone>', 'The time zone, such as Europe/Berlin; UTC by default.')
    .option('--from <time>', 'Count from this ISO time instead of now.')
    .option('--count <number>', 'How many times, up to 10000; 5 by default.', (text) => parseCount(text));
}

function addLooking(define: DefineCron): void {
  define('list', 'list', 'List the jobs, with their next and last runs.', ['', '--json']);
  define('show <job>', 'show', 'Show one job: its fields, next times, spend and troubles.', ['briefing']);
  define('runs <job>', 'runs', "List a job's runs, the newest first.", ['briefing', 'briefing --json']).option(
    '--limit <number>',
    'How many; 20 by default, and with --json all that are kept.',
    (text) => parseCount(text),
  );
  define('output <job> [run]', 'output', 'Print the output of a run, by default of the latest that started.', [
    'briefing',
    'briefing --follow',
  ]).option('--follow', 'Print it as it comes, until the run ends.');
  define('status', 'status', 'Say whether jobs will fire and, if not, why.', ['', '--json']);
}

function addControlling(define: DefineCron): void {
  define('run <job>', 'run', 'Start a job now.', ['briefing', 'briefing --wait']).option(
    '--wait',
    'Print its output, and exit 1 unless it ends ok.',
  );
  define('cancel <job> [run]', 'cancel', "Stop a job's waiting and running runs, or one of them.", ['briefing']);
  define('pause <job>', 'pause', 'Start no more slots of a job. A run in progress goes on.', ['briefing']);
  define('resume <job>', 'resume', 'Let a job that is paused, or backing off, go on from now.', ['briefing']);
  define('remove <job>', 'remove', 'Remove a job, and stop its runs.', ['briefing']);
}
