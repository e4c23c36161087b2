import { Failure } from './failure.ts';
import type { Given } from './given.ts';
import type { CommandName } from './syntax.ts';

// The worker checks all this too, but in its own words, and scripts look for these.

type Rule = [name: string, isWrong: (text: string) => boolean, message: string];

const isBlank = (text: string): boolean => text.trim() === '';
const isSpaces = (text: string): boolean => text !== '' && isBlank(text);
const isNegative = (text: string): boolean => Number(text) < 0;
const isNotPositive = (text: string): boolean => Number(text) <= 0;

const EVERYWHERE: Rule[] = [
  ['id', isBlank, 'agent id must not be empty'],
  ['from', isBlank, '--from <agent-id> is required — provide a registered agent id'],
  ['to', isBlank, "recipient must not be empty — use 'all' for broadcast"],
  ['role', isSpaces, '--role must not be whitespace-only'],
  ['cli', isSpaces, '--cli must not be whitespace-only'],
  ['query', isBlank, 'search query is empty — provide a keyword to search for'],
  ['title', isBlank, 'task title must not be empty'],
  ['pid', isNotPositive, '--pid must be a positive integer'],
  ['count', isNotPositive, '--count must be a positive integer'],
  ['ttl', isNotPositive, '--ttl must be a positive number of seconds'],
  ['grace', isNotPositive, '--grace must be a positive number of seconds'],
  ['message', isNotPositive, 'message_id must be a positive integer'],
  ['task', isNotPositive, 'task_id must be a positive integer'],
  ['since', isNegative, '--since must be a non-negative timestamp'],
  ['timeout', isNegative, '--timeout must be a non-negative number of seconds'],
];

export function checkValues(command: CommandName, given: Given): void {
  const rules: Rule[] = [
    ...EVERYWHERE,
    ['as', (text) => command !== 'task-status' && isBlank(text), '--as <agent-id> is required'],
    ['thread', isBlank, `${command === 'thread' ? 'thread id' : '--thread'} must not be empty`],
    command === 'recv'
      ? ['limit', isNegative, '--limit must be a non-negative integer']
      : ['limit', isNotPositive, '--limit must be a positive integer'],
  ];
  for (const [name, isWrong, message] of rules)
    if (given.has(name) && isWrong(given.required(name))) throw new Failure(message);
}
