import { UNACKED } from './messages.ts';
import { PRIORITY_LABELS, type BusStats } from './rows.ts';
import type { Context } from './store.ts';

export function statsOf({ store }: Context, project: string): BusStats {
  const count = (rows: string): number => store.number(`SELECT count(*) FROM ${rows}`);
  const tally = (column: string, table: string, order: string): { key: string; count: number }[] =>
    store.all(`SELECT ${column} AS key, count(*) AS count FROM ${table} GROUP BY key ORDER BY ${order}`);
  const messages = count('messages');
  const broadcasts = count('messages WHERE recipient IS NULL');
  const priorities = tally('priority', 'messages', 'key DESC');
  const tasks = Object.fromEntries(tally('status', 'tasks', 'key').map((row) => [row.key, row.count]));
  return {
    project,
    messages,
    direct_messages: messages - broadcasts,
    broadcasts,
    threads: store.number('SELECT count(DISTINCT thread_id) FROM messages WHERE thread_id IS NOT NULL'),
    priority_distribution: Object.fromEntries(
      priorities.map((row) => [PRIORITY_LABELS[Number(row.key)] ?? row.key, row.count]),
    ),
    acks_required: count('messages WHERE requires_ack'),
    acks_sent: count('acks'),
    pending_acks: count(`messages WHERE recipient IS NOT NULL AND ${UNACKED}`),
    agents_active: count("agents WHERE status = 'active'"),
    agents_done: count("agents WHERE status = 'done'"),
    tasks_total: count('tasks'),
    tasks_blocked: tasks.blocked ?? 0,
    tasks_done: tasks.done ?? 0,
    tasks_by_status: tasks,
    top_senders: tally('sender', 'messages', 'count DESC, key LIMIT 5').map((row) => ({
      agent: row.key,
      count: row.count,
    })),
  };
}
