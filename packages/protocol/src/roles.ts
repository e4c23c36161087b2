import type { CommandName } from './commands.ts';
import { PUBLIC_REPLY_PREFIX, subjects } from './subjects.ts';

interface Rights {
  publish?: string[];
  subscribe?: string[];
}

interface RoleDefinition {
  summary: string;
  /** What a new `allow` list grants it. */
  commands: 'all' | CommandName[];
  rights(name: string): Rights[];
}

const PUBLIC_REPLIES = ['_INBOX.>', `${PUBLIC_REPLY_PREFIX}.>`];

const asksPlainly: Rights = { publish: [subjects.recovery('*')], subscribe: PUBLIC_REPLIES };

const asksAs = (name: string): Rights => ({
  publish: [subjects.recoveryFrom('*', name)],
  subscribe: [`${subjects.inbox(name)}.>`],
});

const observes: Rights = { publish: [subjects.rollCall], subscribe: [subjects.beat('>'), 'mesh.event.>'] };

const reportsAs = (name: string): Rights => ({ publish: [subjects.event(name, '>')] });

const servesAs = (name: string): Rights => ({
  publish: [...PUBLIC_REPLIES, `${subjects.inbox('*')}.>`, subjects.beat(name), subjects.watch('*', name)],
  subscribe: [subjects.recovery(name), subjects.recoveryFrom(name, '*'), subjects.rollCall, subjects.watch('*', '*')],
});

/** Who may do what. No role has `allow_responses`, with which its holder could publish anywhere. */
export const ROLES = {
  operator: {
    summary: 'A person or bot that rescues agents and sees the fleet.',
    commands: 'all',
    rights: (name) => [asksAs(name), asksPlainly, observes, reportsAs(name)],
  },
  agent: {
    summary: 'A daemon: it serves its own name, and watches and rescues its peers.',
    commands: 'all',
    rights: (name) => [servesAs(name), asksAs(name), asksPlainly, observes, reportsAs(name)],
  },
  viewer: {
    summary: 'Sees the fleet and its events, and asks for ping and status.',
    commands: ['ping', 'status'],
    rights: (name) => [asksAs(name), observes],
  },
  guest: {
    summary: 'A client without credentials: the plain recovery subject only.',
    commands: ['ping', 'status'],
    rights: () => [asksPlainly],
  },
} satisfies Record<string, RoleDefinition>;

export type Role = keyof typeof ROLES;
export const ROLE_NAMES = Object.keys(ROLES) as Role[];

/** As nats-server takes them. */
export type Permissions = Record<keyof Rights, { allow?: string[]; deny?: string[] }>;

export function permissionsOf(name: string, roles: readonly Role[]): Permissions {
  const rights = roles.flatMap((role) => ROLES[role].rights(name));
  const side = (key: keyof Rights): Permissions['publish'] => {
    const allow = [...new Set(rights.flatMap((part) => part[key] ?? []))];
    // To the server, an empty allow list allows everything.
    return allow.length > 0 ? { allow } : { deny: ['>'] };
  };
  const publish = side('publish');
  // agents.cpr.*.NAME also matches a reply subject, on which only a responder may publish.
  const replies = `${PUBLIC_REPLY_PREFIX}.>`;
  if (publish.allow && !publish.allow.includes(replies)) publish.deny = [replies];
  return { publish, subscribe: side('subscribe') };
}

/** What a new `allow` list grants to the holder of these roles. */
export function commandsOf(roles: readonly Role[]): 'all' | CommandName[] {
  const granted = roles.map((role): RoleDefinition['commands'] => ROLES[role].commands);
  return granted.includes('all') ? 'all' : [...new Set(granted.flatMap((some) => (some === 'all' ? [] : some)))];
}
