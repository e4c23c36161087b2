import type { CommandName } from './commands.ts';

/** What a new `allow` list grants. `all` includes `jobs`, which is a shell on every worker. */
export type RoleGrant = 'all' | 'recovery' | CommandName[];

// The subjects of each role follow from the table of calls, which a ping must not load: see `permissionsOf`.
const GRANTS = {
  operator: 'all',
  agent: 'recovery',
  worker: [],
  orchestrator: [],
  team: [],
  ops: [],
  gate: [],
  viewer: ['ping', 'status'],
  guest: ['ping', 'status'],
} satisfies Record<string, RoleGrant>;

export type Role = keyof typeof GRANTS;
export const ROLE_NAMES = Object.keys(GRANTS) as Role[];

/** What a new `allow` list grants to the holder of these roles. */
export function commandsOf(roles: readonly Role[]): RoleGrant {
  const granted = roles.map((role): RoleGrant => GRANTS[role]);
  if (granted.includes('all')) return 'all';
  if (granted.includes('recovery')) return 'recovery';
  return [...new Set(granted.flatMap((some) => (typeof some === 'string' ? [] : some)))];
}
