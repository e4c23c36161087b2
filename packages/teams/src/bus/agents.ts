import { MeshError } from '@agent-cpr/protocol';
import { actAs, checkOwner, DOOR_LOGIN, ownerOf, SUPERVISOR_LOGIN } from './logins.ts';
import type { BusAgent } from './rows.ts';
import { pageOf, type Context, type Placed } from './store.ts';
import { releaseAllOf } from './tasks.ts';
import type { BusParams, BusResult } from './wire.ts';

export const SUPERVISOR = 'supervisor';

export function meansEveryone(recipient: string): boolean {
  return /^(all|\*|broadcast)$/i.test(recipient);
}

export function touch({ store, now }: Context, agent: string): void {
  store.run('UPDATE agents SET last_seen = ? WHERE id = ?', now, agent);
}

export function register(context: Context, { id, upsert, ...given }: BusParams<'register'>): void {
  const { store, now } = context;
  if (meansEveryone(id)) throw new MeshError('bad_request', `'${id}' means everyone — choose another agent id`);
  const owner = ownerOf(context, id);
  if (owner === undefined) admit(context, id);
  else if (upsert) checkOwner(context, id, owner);
  else throw new MeshError('failed', `agent '${id}' already registered (use --upsert to update)`);
  store.run(
    `UPDATE agents SET role = coalesce(?, role), prompt = coalesce(?, prompt), cli = coalesce(?, cli),
      pid = coalesce(?, pid), status = 'active', last_seen = ? WHERE id = ?`,
    ...[given.role, given.prompt, given.cli, given.pid, now, id],
  );
}

/** A newcomer gets every earlier broadcast; one who returns keeps its read marks, and gets those that it missed. */
function admit({ store, login, now }: Context, id: string): void {
  store.checkRoom('agents');
  const isMember = login === DOOR_LOGIN || login === SUPERVISOR_LOGIN;
  const owner = login === SUPERVISOR_LOGIN && id === SUPERVISOR ? login : isMember ? DOOR_LOGIN : null;
  store.run(
    "INSERT INTO agents (id, login, status, created_at, last_seen) VALUES (?, ?, 'active', ?, ?)",
    ...[id, owner, now, now],
  );
  store.run(
    'INSERT INTO unread SELECT ?, 0, priority, id FROM messages WHERE recipient IS NULL AND id > ?',
    ...[id, store.number('SELECT last_message FROM departed WHERE id = ?', id)],
  );
}

export function unregister(context: Context, { id }: BusParams<'unregister'>): BusResult<'unregister'> {
  const owner = ownerOf(context, id);
  if (owner === undefined) return { removed: 0 };
  checkOwner(context, id, owner);
  releaseAllOf(context, id);
  context.store.run('REPLACE INTO departed SELECT ?, coalesce(max(id), 0) FROM messages', id);
  return { removed: context.store.run('DELETE FROM agents WHERE id = ?', id).changes };
}

export function listAgents({ store }: Context, { cursor }: BusParams<'list'>): BusResult<'list'> {
  const sql = `SELECT place, id, role, prompt, cli, status, pid, created_at, last_seen FROM agents
    WHERE place > ? ORDER BY place`;
  return pageOf<BusAgent>(store.each<Placed<BusAgent>>(sql, cursor?.after ?? 0), cursor);
}

export function setStatus(context: Context, { as, status = 'active' }: BusParams<'heartbeat'>): BusResult<'status'> {
  actAs(context, as);
  context.store.run('UPDATE agents SET status = ?, last_seen = ? WHERE id = ?', status, context.now, as);
  return { agent: as, status, last_seen: context.now };
}

export function staleAgents(
  { store, now }: Context,
  { grace = 120 }: BusParams<'heartbeat-check'>,
): BusResult<'heartbeat-check'> {
  const sql = 'SELECT id, status, last_seen FROM agents WHERE last_seen < ? ORDER BY last_seen, place';
  return { now, stale: store.all(sql, now - grace) };
}
