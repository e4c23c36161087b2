import { parseDuration } from '@agent-cpr/protocol';
import { InvalidArgumentError, type Command } from 'commander';
import { definerFor } from './define.ts';

export function addPeerCommands(program: Command): void {
  const define = definerFor(program, () => import('../peers/index.ts'));
  const ask = define('ask <agent> <text>', 'ask', 'Ask an agent, and wait 120s or --timeout for its answer.', [
    'clomp "Is the backup done?"',
    'clomp - --intent review --timeout 10m < change.diff',
  ]);
  addMessageOptions(ask, 'consultation', 'reply');
  const tell = define('tell <agent> <text>', 'tell', 'Leave a message for an agent, and do not wait.', [
    'clomp "The deploy is over."',
  ]);
  addMessageOptions(tell, 'notification', 'acknowledge');
  define('task <id>', 'task', 'Show what became of a message.', ['ID', 'ID --wait'])
    .option('--wait', 'Wait 120s or --timeout for the answer.')
    .option('--cancel', 'Withdraw the message, or stop its turn.');
  define('peers', 'peers', 'List the agents that can be asked, on the mesh and off it.', ['']);
}

function addMessageOptions(command: Command, intent: string, action: string): void {
  command
    .option(
      '--intent <intent>',
      `action_request, review, consultation, notification or instruction; ${intent} by default.`,
    )
    .option('--expected-action <action>', `reply, forward or acknowledge; ${action} by default.`)
    .option('--reply-to <task>', 'The task that this is a reply to.')
    .option('--context <name>', 'The thread; a new one by default.')
    .option('--task <id>', 'Go on with this task, which waits for input.')
    .option('--id <id>', "The message's id. Sent again with the same one, it causes no second turn.")
    .option('--expires <duration>', 'How long it may wait for the agent, up to 7d.', parseExpiry);
}

function parseExpiry(text: string): number {
  const ms = parseDuration(text);
  if (!ms || ms > 7 * 86_400_000)
    throw new InvalidArgumentError(`It must be above zero and up to 7d, as in 30m or 2d.`);
  return ms;
}
