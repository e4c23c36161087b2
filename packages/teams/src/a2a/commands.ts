import { BUS_LIMITS } from '../bus/limits.ts';
import { PRIORITY_LABELS } from '../bus/rows.ts';
import { allPages, type Ask } from './bus-client.ts';
import { Failure } from './failure.ts';
import type { Given } from './given.ts';
import { agentLines, jsonText, lines, messageLines, staleLines, statsLines, taskLines } from './print.ts';
import { receive, waitForUnread } from './receive.ts';
import { readStdin, warn } from './stdio.ts';
import type { CommandName } from './syntax.ts';

/** Returns what to print, unless it has printed by itself. */
type Handler = (ask: Ask, given: Given) => Promise<string | undefined>;

const UTF8_BYTES_MAX = 4;

const either = (given: Given, json: unknown, text: string[]): string =>
  given.has('json') ? jsonText(json) : lines(text);

const listing = <Item>(given: Given, items: Item[], render: (items: Item[]) => string[], empty: string): string =>
  either(given, items, items.length > 0 ? render(items) : [empty]);

const taskOf = (given: Given): { id: number; as: string } => ({
  id: Number(given.required('task')),
  as: given.required('as'),
});

async function send(ask: Ask, given: Given): Promise<string> {
  const typed = given.required('body');
  const body = typed === '-' ? await readStdin(BUS_LIMITS.bodyChars * UTF8_BYTES_MAX) : typed;
  if (body === undefined) throw new Failure(`message body too long (max ${BUS_LIMITS.bodyChars} chars)`);
  const { id, sender, recipient, priority } = await ask('send', {
    from: given.required('from'),
    to: given.required('to'),
    body,
    thread: given.text('thread'),
    ttl: given.number('ttl'),
    priority: given.number('priority'),
    require_ack: given.has('require-ack'),
  });
  if (body.trim() === '') await warn('a2a', 'warning: sending empty message body');
  const sent = { id, sender, recipient: recipient ?? 'ALL', priority: PRIORITY_LABELS[priority] };
  return either(given, sent, [`#${id} ${sender} -> ${sent.recipient} (${sent.priority})`]);
}

export const HANDLERS: Record<CommandName, Handler> = {
  async init(ask) {
    const { project, db } = await ask('init', {});
    return `a2a project '${project}' ready at ${db}\n`;
  },
  project: async (ask) => jsonText(await ask('project', {})),
  async clear(ask, given) {
    const { project, cleared } = await ask('clear', { yes: given.has('yes') });
    return cleared ? `cleared ${project} project database\n` : '(nothing to clear)\n';
  },
  async register(ask, given) {
    const [role, cli] = ['role', 'cli'].map((name) => given.filled(name)?.trim());
    const prompt = given.filled('prompt');
    const details = { role, prompt, cli, pid: given.number('pid'), upsert: given.has('upsert') };
    const { id, project } = await ask('register', { id: given.required('id'), ...details });
    return `registered agent '${id}' in project '${project}'\n`;
  },
  unregister: async (ask, given) =>
    `removed ${(await ask('unregister', { id: given.required('id') })).removed} agent(s)\n`,
  list: async (ask, given) =>
    listing(given, await allPages((cursor) => ask('list', { cursor })), agentLines, '(no agents registered)'),
  async status(ask, given) {
    const result = await ask('status', { as: given.required('as'), status: given.required('state') });
    return either(given, result, [`agent '${result.agent}' status -> ${result.status}`]);
  },
  async heartbeat(ask, given) {
    const beat = await ask('heartbeat', { as: given.required('as'), status: given.text('status') });
    return `heartbeat '${beat.agent}' -> ${beat.status} at ${beat.last_seen.toFixed(3)}\n`;
  },
  async 'heartbeat-check'(ask, given) {
    const result = await ask('heartbeat-check', { grace: given.number('grace') });
    return either(given, result.stale, staleLines(result, given.number('grace')));
  },
  send,
  recv: receive,
  wait: waitForUnread,
  async peek(ask, given) {
    const messages = await allPages((cursor) => ask('peek', { limit: given.number('limit'), cursor }));
    return either(given, messages, messageLines(messages));
  },
  async thread(ask, given) {
    const thread = given.required('thread');
    const messages = await allPages((cursor) => ask('thread', { thread, cursor }));
    return listing(given, messages, messageLines, `(no messages in thread '${thread}')`);
  },
  async search(ask, given) {
    const params = { query: given.required('query').trim(), limit: given.number('limit'), fts: given.has('fts') };
    const messages = await allPages((cursor) => ask('search', { ...params, cursor }));
    return listing(given, messages, messageLines, `(no messages matching '${params.query}')`);
  },
  async stats(ask, given) {
    const stats = await ask('stats', {});
    return either(given, stats, statsLines(stats));
  },
  async ack(ask, given) {
    const { id } = await ask('ack', { as: given.required('as'), id: Number(given.required('message')) });
    return `acknowledged message #${id}\n`;
  },
  async 'pending-acks'(ask, given) {
    const as = given.required('as').trim();
    const messages = await allPages((cursor) => ask('pending-acks', { as, cursor }));
    const render = (): string[] => [`Pending acknowledgments for '${as}':`, ...messageLines(messages)];
    return listing(given, messages, render, '(no pending acknowledgments)');
  },
  async 'task-create'(ask, given) {
    const task = await ask('task-create', {
      title: given.required('title'),
      description: given.text('description'),
      assigned_to: given.filled('assigned-to'),
      priority: given.number('priority'),
      depends_on: given.numbers('depends-on'),
    });
    return either(given, task, [`task #${task.id} created: ${task.title} (${task.status})`]);
  },
  async 'task-list'(ask, given) {
    const params = { status: given.text('status'), assigned_to: given.filled('assigned-to') };
    return listing(given, await allPages((cursor) => ask('task-list', { ...params, cursor })), taskLines, '(no tasks)');
  },
  async 'task-claim'(ask, given) {
    const { id, agent } = await ask('task-claim', taskOf(given));
    return `task #${id} claimed by '${agent}' -> in_progress\n`;
  },
  async 'task-release'(ask, given) {
    const { id, agent } = await ask('task-release', { ...taskOf(given), force: given.has('force') });
    return `task #${id} released by '${agent}' -> planned\n`;
  },
  async 'task-status'(ask, given) {
    const as = given.filled('as')?.trim() || undefined;
    const { id, from, to } = await ask('task-status', { id: taskOf(given).id, status: given.required('state'), as });
    return `task #${id} status: ${from} -> ${to}${as ? ` (${as})` : ''}\n`;
  },
  async 'task-complete'(ask, given) {
    const result = given.text('result');
    const { id, agent } = await ask('task-complete', { ...taskOf(given), result });
    return `task #${id} completed by ${agent}${result ? `: ${result}` : ''}\n`;
  },
};
