import type { BusAgent, BusMessage, BusStats, BusTask } from '../bus/rows.ts';
import type { BusResult } from '../bus/wire.ts';

// Scripts read all of this, down to the padding.

const PRIORITY_TAGS = ['URGT', 'HIGH', 'NORM', 'LOW'];
const TITLE_WIDTH = 40;
/** All that Python's splitlines() takes for the end of a line. */
const LINE_ENDS = ['\r\n', '\n', '\r', '\v', '\f', '\x1c', '\x1d', '\x1e', '\x85', '\u2028', '\u2029'];
const TIME_FIELD = /^( *"(?:\w+_at|last_seen)": \d+)(,?)$/gm;

export const lines = (all: readonly string[]): string => all.map((line) => `${line}\n`).join('');

/** As Python writes it: ASCII only, and a time always with a fraction. */
export function jsonText(value: unknown): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = JSON.stringify(value, null, 2).replace(/[\x7f-\uffff]/g, escape);
  return `${text.replace(TIME_FIELD, '$1.0$2')}\n`;
}

function pad(value: string | number | null, width: number): string {
  const text = String(value || '-');
  return text + ' '.repeat(Math.max(0, width - Array.from(text).length));
}

const row = (widths: number[], cells: (string | number | null)[]): string =>
  cells.map((cell, index) => pad(cell, widths[index] ?? 0)).join(' ');

export function messageLines(messages: readonly BusMessage[]): string[] {
  const lineEnd = new RegExp(LINE_ENDS.join('|'));
  return messages.flatMap((message) => {
    const at = new Date(message.created_at * 1000);
    const clock = [at.getHours(), at.getMinutes(), at.getSeconds()].map((part) => String(part).padStart(2, '0'));
    const tags = [
      message.thread_id && `thread:${message.thread_id}`,
      PRIORITY_TAGS[message.priority - 1],
      message.requires_ack && 'ACK',
    ].flatMap((tag) => (tag ? `[${tag}]` : []));
    const body = message.body.split(lineEnd);
    if (body.length > 1 && body.at(-1) === '') body.pop();
    const header = `[${clock.join(':')}] #${message.id} ${message.sender} -> ${message.recipient ?? 'ALL'}`;
    return [[header, ...tags].join(' '), ...body.map((line) => `    ${line}`)];
  });
}

export function agentLines(agents: readonly BusAgent[]): string[] {
  const rows = agents.map(({ id, role, cli, status, pid }) => [id, role, cli, status, pid]);
  return [['ID', 'ROLE', 'CLI', 'STATUS', 'PID'], ...rows].map((cells) => row([20, 20, 10, 10, 8], cells));
}

export function taskLines(tasks: readonly BusTask[]): string[] {
  const widths = [5, TITLE_WIDTH, 16, 20, 5];
  const rows = tasks.map(({ id, title, status, assigned_to, priority, dependencies }) => {
    const letters = Array.from(title);
    const short = letters.length > TITLE_WIDTH ? `${letters.slice(0, TITLE_WIDTH - 3).join('')}...` : title;
    const needs = dependencies?.length ? ` [deps: ${dependencies.join(',')}]` : '';
    return row(widths, [id, short, status, assigned_to, priority]) + needs;
  });
  return [row(widths, ['ID', 'TITLE', 'STATUS', 'ASSIGNED', 'PRIO']), '-'.repeat(90), ...rows];
}

export function staleLines({ now, stale }: BusResult<'heartbeat-check'>, graceS: number | undefined): string[] {
  if (stale.length === 0) return ['all agents healthy (no stale heartbeats)'];
  const grace = graceS === undefined ? '120' : Number.isInteger(graceS) ? graceS.toFixed(1) : graceS;
  const rows = stale.map(
    ({ id, status, last_seen }) =>
      `  ${pad(id, 20)} status=${pad(status, 10)} last_seen=${Math.trunc(now - last_seen)}s ago`,
  );
  return [`Stale agents (last_seen > ${grace}s ago):`, ...rows];
}

export function statsLines(stats: BusStats): string[] {
  const counts = (byName: Record<string, number>): string =>
    Object.entries(byName)
      .map(([name, count]) => `${name}=${count}`)
      .join(', ');
  const priorities = counts(stats.priority_distribution);
  return [
    `Project: ${stats.project}`,
    `  Messages: ${stats.messages} total (${stats.direct_messages} direct + ${stats.broadcasts} broadcast)`,
    `  Threads: ${stats.threads}`,
    ...(priorities ? [`  Priority: ${priorities}`] : []),
    `  Acks: ${stats.acks_sent} sent, ${stats.pending_acks} pending`,
    `  Agents: ${stats.agents_active} active, ${stats.agents_done} done`,
    ...(stats.tasks_total > 0 ? [`  Tasks: ${stats.tasks_total} total (${counts(stats.tasks_by_status)})`] : []),
    ...(stats.top_senders.length > 0 ? ['  Top senders:'] : []),
    ...stats.top_senders.map(({ agent, count }) => `    ${agent}: ${count} messages`),
  ];
}
