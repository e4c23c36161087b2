import { PUBLIC_REPLY_PREFIX, subjects, type Role } from '@agent-cpr/protocol';
import { calls, VERBS } from './calls.ts';
import type { CallDefinition } from './definition.ts';
import { FACTS_IDENTITY_PREFIX, opsSubjects } from './ops.ts';
import { jobSubjects, teamSubjects } from './subjects.ts';

interface Rights {
  publish?: string[];
  subscribe?: string[];
}

const PUBLIC_REPLIES = ['_INBOX.>', `${PUBLIC_REPLY_PREFIX}.>`];

const hasInbox = (name: string): Rights => ({ subscribe: [`${subjects.inbox(name)}.>`] });
const answers = (): Rights => ({ publish: [`${subjects.inbox('*')}.>`] });
const asksPlainly = (): Rights => ({ publish: [subjects.recovery('*')], subscribe: PUBLIC_REPLIES });
const asks = (name: string): Rights => ({ publish: [subjects.recoveryFrom('*', name)] });
const seesFleet = (): Rights => ({ publish: [subjects.rollCall], subscribe: [subjects.beat('>')] });
const hearsEvents = (): Rights => ({ subscribe: ['mesh.event.>'] });
const reports = (name: string): Rights => ({ publish: [subjects.event(name, '>')] });
const followsRuns = (name: string): Rights => ({
  publish: [jobSubjects.tail('*', name), teamSubjects.log('*', name)],
  subscribe: [jobSubjects.leader],
});
const hearsTicks = (): Rights => ({ subscribe: [jobSubjects.tick('*'), jobSubjects.spawn('*')] });
const hearsOfMail = (name: string): Rights => ({ subscribe: [jobSubjects.mail(name)] });
const usesBuses = (name: string): Rights => ({ publish: [teamSubjects.bus('*', name), teamSubjects.open('*', name)] });
const probesTeams = (name: string): Rights => ({ publish: [teamSubjects.probe('*', name)] });
const asksGates = (name: string): Rights => ({ publish: [opsSubjects.gate('*', name)] });
const keepsGate = (name: string): Rights => ({ subscribe: [opsSubjects.gate(name, '*')] });
const hearsFacts = (): Rights => ({ subscribe: [opsSubjects.facts('*')] });
const pushesFacts = (host: string): Rights => ({ publish: [opsSubjects.facts(host)] });
const pushesAnyFacts = (): Rights => pushesFacts('*');
const pushesNamedFacts = (name: string): Rights => {
  const host = name.startsWith(FACTS_IDENTITY_PREFIX) ? name.slice(FACTS_IDENTITY_PREFIX.length) : '';
  return host ? pushesFacts(host) : {};
};

const callsFor =
  (...kinds: CallDefinition['access'][]) =>
  (name: string): Rights => ({
    publish: VERBS.filter((verb) => kinds.includes(calls[verb].access)).map((verb) => jobSubjects.call(verb, name)),
  });

const rescues = (name: string): Rights => ({
  publish: [...PUBLIC_REPLIES, subjects.beat(name), subjects.watch('*', name)],
  subscribe: [subjects.recovery(name), subjects.recoveryFrom(name, '*'), subjects.rollCall, subjects.watch('*', '*')],
});

const hintsFor = (worker: string): string[] => [
  jobSubjects.spawn(worker),
  jobSubjects.stop(worker),
  jobSubjects.deliver(worker),
  jobSubjects.muster,
];

const works = (name: string): Rights => ({
  publish: [jobSubjects.worker(name)],
  subscribe: [...hintsFor(name), jobSubjects.tail(name, '*')],
});

const servesTeams = (name: string): Rights => ({
  subscribe: [
    teamSubjects.bus('*', '*'),
    teamSubjects.open(name, '*'),
    teamSubjects.open('all', '*'),
    teamSubjects.log(name, '*'),
    teamSubjects.probe(name, '*'),
  ],
});

const orchestrates = (): Rights => ({
  publish: [
    '$JS.API.>',
    'store.>',
    jobSubjects.tick('*'),
    ...hintsFor('*'),
    jobSubjects.mail('*'),
    jobSubjects.leader,
    jobSubjects.stored,
  ],
  subscribe: [jobSubjects.call('*', '*'), jobSubjects.worker('*'), 'mesh.event.>', jobSubjects.stored],
});

const MEMBER = [hasInbox, asks, seesFleet, hearsEvents];
const RESCUER = [...MEMBER, asksPlainly, reports, followsRuns, usesBuses, asksGates];

/** Who may do what. No role has `allow_responses`, with which its holder could publish anywhere. */
const RIGHTS: Record<Role, ((name: string) => Rights)[]> = {
  operator: [
    ...RESCUER,
    hearsTicks,
    probesTeams,
    pushesAnyFacts,
    callsFor('read', 'change', 'admin', 'send', 'mail', 'ops'),
  ],
  agent: [rescues, answers, ...RESCUER, hearsOfMail, pushesFacts, callsFor('read', 'change', 'send', 'mail', 'bridge')],
  worker: [works, servesTeams, answers, hasInbox, callsFor('work', 'send')],
  orchestrator: [orchestrates, answers, hasInbox, reports, hearsFacts, callsFor('send')],
  team: [hasInbox, usesBuses],
  ops: [hasInbox, seesFleet, asksGates, pushesNamedFacts, callsFor('read', 'ops')],
  gate: [keepsGate, answers],
  viewer: [...MEMBER, callsFor('read')],
  guest: [asksPlainly],
};

/** As nats-server takes them. */
export type Permissions = Record<keyof Rights, { allow?: string[]; deny?: string[] }>;

export function permissionsOf(name: string, roles: readonly Role[]): Permissions {
  const rights = roles.flatMap((role) => RIGHTS[role].map((rightsOf) => rightsOf(name)));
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
