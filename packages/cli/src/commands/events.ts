import { isName, NAME_RULE } from '@agent-cpr/protocol';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { addExamples } from '../help.ts';
import { parseSpan } from './values.ts';

export function addEventsCommand(program: Command): void {
  const command = program
    .command('events')
    .description('Show what happened on this host, and who asked for it.')
    .option('--follow', 'Then print new events, from here and from the mesh, until Ctrl-C.')
    .addOption(new Option('--mesh', 'Show the stored history of the whole mesh instead.').conflicts('follow'))
    .option('--limit <number>', 'Show the newest this many; 50 by default.', parseLimit)
    .option('--agent <name>', "Only this agent's events.", parseAgent)
    .option('--since <duration>', 'Only those at most this old, such as 2h.', parseSpan)
    .action(async () => (await import('../fleet/events.ts')).runEvents(command));
  addExamples(command, ['events', 'events --agent rune --since 12h', 'events --mesh', 'events --follow --json']);
}

function parseLimit(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function parseAgent(text: string): string {
  if (!isName(text)) throw new InvalidArgumentError(`A name is ${NAME_RULE}.`);
  return text;
}
