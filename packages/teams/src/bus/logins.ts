import { OPERATOR } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import type { Context } from './store.ts';

/** The two callers that do not come over NATS. No login can have these names. */
export const DOOR_LOGIN = '(door)';
export const SUPERVISOR_LOGIN = '(supervisor)';

export function mayDoAnything(login: string): boolean {
  return login === OPERATOR || login === SUPERVISOR_LOGIN;
}

/** The login that an agent belongs to: null while it is free, undefined when there is no such agent. */
export function ownerOf({ store }: Context, agent: string): string | null | undefined {
  return store.all<{ login: string | null }>('SELECT login FROM agents WHERE id = ?', agent)[0]?.login;
}

export function checkRegistered(context: Context, agent: string, noun: string = 'agent'): string | null {
  const owner = ownerOf(context, agent);
  if (owner !== undefined) return owner;
  throw new MeshError('not_found', `unknown ${noun} '${agent}' — register ${noun === 'recipient' ? 'them ' : ''}first`);
}

/** A door may not take a free id, which a person has registered for their own use. */
export function checkOwner({ login }: Context, agent: string, owner: string | null): void {
  if (owner === login || mayDoAnything(login) || (owner === null && login !== DOOR_LOGIN)) return;
  const whose = owner === null || owner.startsWith('(') ? 'someone else' : `the login ${owner}`;
  throw new MeshError('forbidden', `agent '${agent}' belongs to ${whose} — use an id of your own`);
}

/** Checks that the caller may act as this agent. An agent belongs to the first login that does. */
export function actAs(context: Context, agent: string, noun?: string): void {
  const owner = checkRegistered(context, agent, noun);
  checkOwner(context, agent, owner);
  if (owner === null) context.store.run('UPDATE agents SET login = ? WHERE id = ?', context.login, agent);
}
