import { AGENT_STATES, HEARTBEAT_STATES, TASK_STATES } from '../bus/rows.ts';

/** What a flag or an argument holds. A list of words is a choice among them. */
export type Kind = 'switch' | 'text' | 'integer' | 'number' | 'integers' | readonly string[];

export interface Syntax {
  summary: string;
  /** In order. All are required, and each may also be given as a flag. */
  words?: Record<string, Kind>;
  flags?: Record<string, Kind>;
  /** The flag that says who acts. It is required, and may also follow the arguments as a bare word. */
  actor?: 'as' | 'from';
  /** Surplus words join the last argument, as when a body was not quoted. */
  joins?: boolean;
  /** What people and models type instead, and the flag that they mean. */
  aliases?: Record<string, string>;
}

const PRIORITY = ['1', '2', '3', '4'];
const TASK_STATE = TASK_STATES.toSorted();
const json = 'switch';

/** Taken by every command. `--json` and `--as` do nothing where the command does not list them. */
export const COMMON_FLAGS: Record<string, Kind> = { project: 'text', nats: 'text', config: 'text', json, as: 'text' };

export const SYNTAX = {
  init: { summary: 'create the project' },
  project: { summary: 'show which project is meant, and whether it exists' },
  register: {
    summary: 'add an agent, or with --upsert update it',
    words: { id: 'text' },
    flags: { role: 'text', prompt: 'text', cli: 'text', pid: 'integer', upsert: 'switch' },
    aliases: { as: 'id' },
  },
  unregister: { summary: 'remove an agent', words: { id: 'text' }, aliases: { as: 'id' } },
  list: { summary: 'list the agents', flags: { json } },
  status: {
    summary: "set an agent's status",
    words: { state: AGENT_STATES },
    actor: 'as',
    flags: { json },
  },
  send: {
    summary: 'send to an agent or to "all"; a BODY of - is read from stdin',
    words: { to: 'text', body: 'text' },
    actor: 'from',
    joins: true,
    flags: { thread: 'text', ttl: 'integer', priority: PRIORITY, 'require-ack': 'switch', json },
    aliases: { as: 'from', message: 'body' },
  },
  recv: {
    summary: 'print unread messages, and mark them read',
    actor: 'as',
    flags: {
      wait: 'number',
      limit: 'integer',
      since: 'number',
      all: 'switch',
      'include-self': 'switch',
      peek: 'switch',
      'priority-min': PRIORITY,
      json,
    },
    aliases: { timeout: 'wait' },
  },
  peek: { summary: "show everyone's latest messages", flags: { limit: 'integer', json } },
  thread: { summary: 'show one thread', words: { thread: 'text' }, flags: { json } },
  search: {
    summary: 'search the messages',
    words: { query: 'text' },
    joins: true,
    flags: { limit: 'integer', fts: 'switch', json },
  },
  stats: { summary: 'count messages, agents and tasks', flags: { json } },
  wait: {
    summary: 'wait for unread messages, and leave them unread',
    actor: 'as',
    flags: { count: 'integer', timeout: 'number', since: 'number' },
  },
  clear: { summary: 'delete the project', flags: { yes: 'switch' } },
  ack: { summary: 'acknowledge a message', words: { message: 'integer' }, actor: 'as' },
  'pending-acks': { summary: 'show the messages that wait for your acknowledgment', actor: 'as', flags: { json } },
  heartbeat: {
    summary: 'say that you are alive',
    actor: 'as',
    flags: { status: HEARTBEAT_STATES },
  },
  'heartbeat-check': { summary: 'list the agents not seen lately', flags: { grace: 'number', json } },
  'task-create': {
    summary: 'add a task',
    words: { title: 'text' },
    joins: true,
    flags: { description: 'text', 'assigned-to': 'text', priority: PRIORITY, 'depends-on': 'integers', json },
  },
  'task-list': { summary: 'list the tasks', flags: { status: TASK_STATE, 'assigned-to': 'text', json } },
  'task-claim': { summary: 'take a task', words: { task: 'integer' }, actor: 'as' },
  'task-release': {
    summary: "give a task back; with --force, another agent's",
    words: { task: 'integer' },
    actor: 'as',
    flags: { force: 'switch' },
  },
  'task-status': {
    summary: 'move a task to another state',
    words: { task: 'integer', state: TASK_STATE },
    flags: { as: 'text' },
  },
  'task-complete': { summary: 'finish a task', words: { task: 'integer' }, actor: 'as', flags: { result: 'text' } },
} as const satisfies Record<string, Syntax>;

export type CommandName = keyof typeof SYNTAX;

export const isCommand = (word: string): word is CommandName => Object.hasOwn(SYNTAX, word);

function placeholder(name: string, kind: Kind): string {
  if (typeof kind !== 'string') return kind.join('|');
  if (name === 'since') return 'UNIX_TIME';
  return { switch: '', text: name.toUpperCase(), integer: 'N', number: 'SECS', integers: 'N...' }[kind];
}

export function usageOf(command: CommandName): string {
  const { words = {}, flags = {}, actor }: Syntax = SYNTAX[command];
  return [
    `a2a ${command}`,
    ...Object.entries(words).map(([name, kind]) => placeholder(name, kind)),
    ...(actor ? [`--${actor} ID`] : []),
    ...Object.entries(flags).map(([name, kind]) => `[${`--${name} ${placeholder(name, kind)}`.trim()}]`),
  ].join(' ');
}

export function helpText(command?: CommandName): string {
  if (command) return `usage: ${usageOf(command)}\n    ${SYNTAX[command].summary}\n`;
  const entries = Object.keys(SYNTAX)
    .filter(isCommand)
    .map((name) => `  ${usageOf(name)}\n      ${SYNTAX[name].summary}\n`);
  return `usage: a2a [--project NAME] [--nats URL] [--config FILE] COMMAND

Messages and tasks between agents. The project is --project, else $A2A_PROJECT, else this folder's name.

${entries.join('')}`;
}
