import { touch } from './agents.ts';
import { BUS_LIMITS } from './limits.ts';
import { actAs, checkRegistered } from './logins.ts';
import { MESSAGE_COLUMNS } from './messages.ts';
import type { BusMessage } from './rows.ts';
import { pageOf, PRIORITY_SPAN, type Context, type Placed } from './store.ts';
import type { BusParams, Page } from './wire.ts';

function inboxSql({ all, include_self }: BusParams<'recv'>): string {
  const select = `SELECT messages.priority * ${PRIORITY_SPAN} + id AS place, ${MESSAGE_COLUMNS}`;
  if (all)
    return `${select} FROM messages WHERE id IN (
      SELECT id FROM messages WHERE recipient = @agent AND priority = @level AND id > @from
      UNION ALL SELECT id FROM messages WHERE recipient IS NULL AND priority = @level AND id > @from)
      ${include_self ? '' : 'AND sender != @agent'} AND created_at > @since ORDER BY id`;
  return `${select} FROM unread CROSS JOIN messages ON id = message
    WHERE agent = @agent AND is_own ${include_self ? 'IN (0, 1)' : '= 0'} AND unread.priority = @level
      AND message > @from AND created_at > @since ORDER BY message`;
}

/** One priority at a time, so that an index gives the order and no body is sorted. */
function* inboxRows({ store }: Context, params: BusParams<'recv'>): Generator<Placed<BusMessage>> {
  const { as: agent, since = -Infinity, priority_min = 4, cursor } = params;
  const sql = inboxSql(params);
  for (let level = 1; level <= priority_min; level += 1)
    yield* store.each<Placed<BusMessage>>(sql, {
      agent,
      since,
      level,
      from: (cursor?.after ?? 0) - level * PRIORITY_SPAN,
    });
}

/** A page of an agent's inbox, less the messages that are out with another reader. */
export function readInbox(
  context: Context,
  params: BusParams<'recv'>,
  isLent: (id: number) => boolean,
): { page: Page<BusMessage>; isAnyLent: boolean } {
  if (params.peek) checkRegistered(context, params.as);
  else actAs(context, params.as);
  let isAnyLent = false;
  function* free(): Generator<Placed<BusMessage>> {
    for (const row of inboxRows(context, params))
      if (isLent(row.id)) isAnyLent = true;
      else yield row;
  }
  const page = pageOf<BusMessage>(free(), params.cursor, Math.min(params.limit || Infinity, BUS_LIMITS.recvMax));
  return { page, isAnyLent };
}

export function markRead(context: Context, { as, ids }: BusParams<'confirm'>): void {
  actAs(context, as);
  for (const id of ids) context.store.run('DELETE FROM unread WHERE message = ? AND agent = ?', id, as);
  touch(context, as);
}

export function countUnread(context: Context, { as, since = -Infinity }: BusParams<'wait'>): number {
  checkRegistered(context, as);
  return context.store.number(
    'SELECT count(*) FROM unread CROSS JOIN messages ON id = message WHERE agent = ? AND is_own = 0 AND created_at > ?',
    ...[as, since],
  );
}
