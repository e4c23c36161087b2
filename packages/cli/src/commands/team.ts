import type { Command } from 'commander';
import { addExamples } from '../help.ts';
import { definerFor } from './define.ts';
import { parseCount } from './values.ts';

const SESSIONS_MAX = 200;

export function addTeamCommands(program: Command): void {
  const team = program.command('team').description('Supervise coding teams. With one team, its name may be left out.');
  const define = definerFor(team, () => import('../team/index.ts'));
  define('status [job]', 'status', 'Show how each team is doing, and exit 1 if one needs attention.', ['', '--json']);
  define('history [job]', 'history', 'List commits and cost, by session and by project.', ['', '--project beta'])
    .option('--project <name>', "Only that project's sessions.")
    .option('--limit <number>', `How many sessions, up to ${SESSIONS_MAX}; 20 by default.`, (text) =>
      parseCount(text, SESSIONS_MAX),
    );
  define('logs [job]', 'logs', 'Print the log of the session in progress, or of the latest.', [
    '--follow',
    'hardening --member builder',
  ])
    .option('--follow', 'Print it as it comes, until the session ends.')
    .option('--member <name>', "Only that member's.")
    .option('--run <id>', "An earlier session's, as history names it.");
  define('stop [job]', 'stop', 'End the session in progress. Its commits are not lost.', ['', '--skip']).option(
    '--skip',
    'Also go on to the next project.',
  );
  define('import <file>', 'importState', "Take over another rotation's place from its state file.", [
    '~/.hermes/scripts/a2a-hardening-state.json --dry-run',
    'state.json --job hardening',
  ])
    .option('--job <name>', 'The team that takes over.')
    .option('--dry-run', 'Show what would be set, and change nothing. Needs no server.');
  team.helpCommand('help [command]', "Show a command's help.");
  addExamples(team, ['team status', 'team logs --follow', 'team history']);
}
