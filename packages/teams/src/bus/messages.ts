import { MeshError } from '@agent-cpr/protocol';
import { meansEveryone, touch } from './agents.ts';
import { BUS_LIMITS } from './limits.ts';
import { actAs, checkRegistered, DOOR_LOGIN } from './logins.ts';
import type { BusMessage } from './rows.ts';
import { pageOf, type Context, type Placed } from './store.ts';
import type { BusParams, BusResult, Cursor, Page } from './wire.ts';

export const MESSAGE_COLUMNS = 'id, sender, recipient, body, thread_id, messages.priority, requires_ack, created_at';
export const UNACKED = 'requires_ack AND NOT EXISTS (SELECT 1 FROM acks WHERE message = id AND agent = recipient)';

export function send(context: Context, params: BusParams<'send'>): BusResult<'send'> {
  const { store, login, now } = context;
  const { from: sender, to, priority = 3, ttl } = params;
  actAs(context, sender, 'sender');
  const recipient = meansEveryone(to) ? null : to;
  if (recipient !== null) checkRegistered(context, recipient, 'recipient');
  store.checkRoom('messages');
  const { lastInsertRowid } = store.run(
    `INSERT INTO messages (login, sender, recipient, thread_id, priority, requires_ack, created_at, expires_at, body)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[login, sender, recipient, params.thread, priority, params.require_ack ? 1 : 0, now, ttl && now + ttl],
    params.body,
  );
  const id = Number(lastInsertRowid);
  const post = 'INSERT INTO unread SELECT id, id = ?, ?, ? FROM agents';
  if (recipient === null) store.run(post, sender, priority, id);
  else store.run(`${post} WHERE id = ?`, sender, priority, id, recipient);
  if (login === DOOR_LOGIN) store.run('UPDATE bus SET door_messages = door_messages + 1, door_message_at = ?', now);
  touch(context, sender);
  return { id, sender, recipient, priority };
}

export function dropExpired({ store, now }: Context): void {
  if (store.number('SELECT 1 FROM messages WHERE expires_at <= ? LIMIT 1', now))
    store.run('DELETE FROM messages WHERE expires_at <= ?', now);
}

/** The messages that meet an SQL condition with one parameter, oldest first. */
export function messagesWhere(
  { store }: Context,
  [condition, value]: [string, unknown],
  cursor?: Cursor,
  limit?: number,
): Page<BusMessage> {
  const sql = `SELECT id AS place, ${MESSAGE_COLUMNS} FROM messages WHERE ${condition} AND id > ? ORDER BY id`;
  return pageOf<BusMessage>(store.each<Placed<BusMessage>>(sql, value, cursor?.after ?? 0), cursor, limit);
}

export function peek(context: Context, { limit = 20, cursor }: BusParams<'peek'>): BusResult<'peek'> {
  const count = Math.min(limit, BUS_LIMITS.peekMax);
  const before =
    cursor?.after ?? context.store.number('SELECT id FROM messages ORDER BY id DESC LIMIT 1 OFFSET ?', count);
  return messagesWhere(context, ['id > ?', before], cursor, count);
}

export function ack(context: Context, { as, id }: BusParams<'ack'>): BusResult<'ack'> {
  actAs(context, as);
  if (!context.store.number('SELECT 1 FROM messages WHERE id = ?', id))
    throw new MeshError('not_found', `message #${id} not found`);
  context.store.run('INSERT OR IGNORE INTO acks VALUES (?, ?)', id, as);
  touch(context, as);
  return { id };
}

export function pendingAcks(context: Context, { as, cursor }: BusParams<'pending-acks'>): BusResult<'pending-acks'> {
  checkRegistered(context, as);
  return messagesWhere(context, [`recipient = ? AND ${UNACKED}`, as], cursor);
}
