import { LIMITS } from './limits.ts';
import { UNPROVEN } from './names.ts';

export const PUBLIC_REPLY_PREFIX = 'agents.cpr.reply';

export const subjects = {
  /** A recovery request whose sender is unproven. */
  recovery: (agent: string): string => `agents.cpr.${agent}`,
  /** The same request, on a subject that only `sender` may publish to. */
  recoveryFrom: (agent: string, sender: string): string => `agents.cpr.${agent}.${sender}`,
  /** The prefix of the reply subjects that only `sender` may subscribe to. */
  inbox: (sender: string): string => `mesh.inbox.${sender}`,
  beat: (agent: string): string => `mesh.beat.${agent}`,
  /** Asks every daemon to publish its heartbeat now. */
  rollCall: 'mesh.rollcall',
  /** The heartbeat of the leading orchestrator. */
  leader: 'mesh.leader',
  watch: (peer: string, watcher: string): string => `mesh.watch.${peer}.${watcher}`,
  event: (source: string, kind: string): string => `mesh.event.${source}.${kind}`,
} as const;

// Printable ASCII without wildcards: a space or a line break would end the subject on the wire.
const LITERAL_SUBJECT = /^[!-)+-\-/-=?-~]+(?:\.[!-)+-\-/-=?-~]+)*$/;

/**
 * Whether a reply for `sender` may go to `subject`. The server does not check reply subjects,
 * so without this anyone could publish anywhere with the responder's rights.
 */
export function mayReplyOn(sender: string, subject: string): boolean {
  const prefixes = sender === UNPROVEN ? ['_INBOX', PUBLIC_REPLY_PREFIX] : [subjects.inbox(sender)];
  return (
    subject.length <= LIMITS.subjectChars &&
    prefixes.some((prefix) => subject.startsWith(`${prefix}.`)) &&
    LITERAL_SUBJECT.test(subject)
  );
}

/** Requests to workers about teams. Each ends in its sender. They stand here so that `a2a` builds no call's schema. */
export const teamSubjects = {
  /** To the worker that keeps the a2a project with this key. */
  bus: (key: string, sender: string): string => `mesh.team.bus.${key}.${sender}`,
  /** Asks for a project to be created: of one worker, or with `all` of whichever is free. */
  open: (worker: string, sender: string): string => `mesh.team.open.${worker}.${sender}`,
  log: (worker: string, sender: string): string => `mesh.team.log.${worker}.${sender}`,
  probe: (worker: string, sender: string): string => `mesh.team.probe.${worker}.${sender}`,
} as const;
