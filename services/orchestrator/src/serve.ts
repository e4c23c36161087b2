import { announce, listen, routeReply, type Incoming, type NatsConnection } from '@agent-cpr/bus';
import {
  calls,
  isVerb,
  JOB_LIMITS,
  jobSubjects,
  opsSubjects,
  VERBS,
  type CallReply,
  type Verb,
} from '@agent-cpr/calls';
import { isName, isRecord, MeshError, parseJson, replyErrorOf, subjects } from '@agent-cpr/protocol';
import { Throttle } from '@agent-cpr/runtime';
import { adminHandlers } from './calls/admin.ts';
import { changeHandlers } from './calls/changes.ts';
import type { Handlers } from './calls/handler.ts';
import { bridgeHandlers } from './calls/mail-bridge.ts';
import { listHandlers } from './calls/mail-lists.ts';
import { sendHandlers } from './calls/mail-send.ts';
import { keepFacts, opsHandlers } from './calls/ops.ts';
import { overviewHandlers } from './calls/overview.ts';
import { readHandlers } from './calls/reads.ts';
import { forbidden, reachOf } from './calls/rights.ts';
import { teamHandlers } from './calls/team.ts';
import { workHandlers } from './calls/work.ts';
import type { Core } from './core.ts';
import { hearWorker, keepEvent } from './overheard.ts';

const QUEUE = 'orchestrator';
const OPEN_CALLS_MAX = 4096;
const ISSUES_SHOWN = 10;
const HANDLERS: Handlers<Verb> = {
  ...changeHandlers,
  ...readHandlers,
  ...adminHandlers,
  ...workHandlers,
  ...teamHandlers,
  ...sendHandlers,
  ...bridgeHandlers,
  ...listHandlers,
  ...opsHandlers,
  ...overviewHandlers,
};

// The server goes on sharing a queue with a frozen member. So only changes, which must be made once, are shared out.
// Every orchestrator answers a read, and the first answer counts.
const SHARED_OUT = VERBS.filter((verb) => ['change', 'admin', 'ops'].includes(calls[verb].access));

const isMail = (verb: Verb): boolean => ['send', 'mail', 'bridge'].includes(calls[verb].access);

/** Workers and messages are answered by the leader alone. A deposed one that woke would grant claims that nobody waits for any more. */
function isForUs({ lease }: Core, verb: string): boolean {
  return !isVerb(verb) || (calls[verb].access !== 'work' && !isMail(verb)) || lease.isHeld;
}

export interface Serving {
  takeCalls(): void;
  /** Takes no more calls, and resolves when those in hand are answered. */
  stop(): Promise<void>;
}

/** Answers calls, follows the workers' heartbeats, and copies the mesh's events into the store. */
export function serve(core: Core, connection: NatsConnection): Serving {
  const open = new Set<Promise<unknown>>();
  const throttle = new Throttle();

  const onCall = ({ subject, data, reply }: Incoming, isOursAlone: boolean): void => {
    const [, , verb = '', sender = ''] = subject.split('.');
    const route = routeReply(sender, reply, undefined).subject;
    if (subject !== jobSubjects.call(verb, sender) || !isName(sender) || !route) return;
    if (SHARED_OUT.includes(verb as Verb) !== isOursAlone || !isForUs(core, verb)) return;
    const answered = answer(core, { verb, sender, data, throttle, openCalls: open.size })
      .then(
        (result) => result && ({ ok: true, result } as CallReply),
        (error: unknown): CallReply => ({ ok: false, error: replyErrorOf(error) }),
      )
      .then((body) => body && (announce(connection, route, body) || announce(connection, route, TOO_LARGE)))
      .finally(() => open.delete(answered));
    open.add(answered);
  };

  const onFacts = (message: Incoming): void => {
    const release = throttle.admit(message.subject, performance.now());
    if (release) void keepFacts(core, message).finally(release);
  };

  const stops = [
    listen(connection, jobSubjects.worker('*'), (message) => hearWorker(core, message)),
    listen(connection, subjects.event('*', '>'), (message) => keepEvent(core, throttle, message), QUEUE),
    listen(connection, opsSubjects.facts('*'), onFacts, QUEUE),
  ];
  return {
    takeCalls() {
      stops.push(
        listen(connection, jobSubjects.call('*', '*'), (message) => onCall(message, false)),
        ...SHARED_OUT.map((verb) =>
          listen(connection, jobSubjects.call(verb, '*'), (message) => onCall(message, true), QUEUE),
        ),
      );
      core.log.info('Answering calls.');
    },
    async stop() {
      for (const stop of connection.isClosed() ? [] : stops) stop();
      core.post.waiters.endAll();
      await Promise.allSettled(open);
    },
  };
}

const TOO_LARGE: CallReply = {
  ok: false,
  error: {
    code: 'limit_reached',
    message: "The reply is larger than the NATS server's max_payload.",
    next_step: 'Jobs need the usual 1 MiB.',
  },
};

interface Call {
  verb: string;
  sender: string;
  data: Uint8Array;
  throttle: Throttle;
  openCalls: number;
}

/** The call's result, or undefined when it turns out to be another orchestrator's to answer. */
async function answer(core: Core, { verb, sender, data, throttle, openCalls }: Call): Promise<object | undefined> {
  if (!isVerb(verb))
    throw new MeshError('unknown_command', `There is no call ${verb.slice(0, 64)}.`, {
      nextStep: 'This orchestrator may be older than the caller.',
    });
  const { access } = calls[verb];
  const reach = reachOf(core.config().allow, sender);
  // Workers and the operator move in bulk, and single messages have limits of their own. This one is for a bot in a loop.
  const isFree = access === 'work' || reach === 'any' || (isMail(verb) && !Object.hasOwn(listHandlers, verb));
  const release = isFree ? () => undefined : throttle.admit(sender, performance.now());
  if (!release || openCalls >= OPEN_CALLS_MAX)
    throw new MeshError('busy', `Too many calls from ${sender}.`, { nextStep: 'Wait a moment, then try again.' });
  const isRecorded = (access === 'change' || access === 'admin') && !['stage', 'backup', 'restore'].includes(verb);
  let params: Record<string, unknown> = {};
  try {
    if (access === 'change' && reach === 'none') throw forbidden(sender, 'change jobs', 'own-jobs');
    if (access === 'admin' && reach !== 'any') throw forbidden(sender, `call ${verb}`, 'jobs');
    params = readParams(verb, data);
    // Messages need only the halt from the mirror, and whoever sets that tells the leader.
    if (!isMail(verb)) await core.mirror.sync();
    if (!isForUs(core, verb)) return undefined;
    const result = await HANDLERS[verb](core, params as never, { sender, reach });
    if (isRecorded && !params.dry_run)
      core.hints.event({ kind: 'command', command: verb, sender, outcome: 'ok', message: subjectOf(params) });
    return result;
  } catch (error) {
    const { code, message } = replyErrorOf(error);
    if (isRecorded && !params.dry_run)
      core.hints.event({ kind: 'command', command: verb, sender, outcome: code, message });
    throw error;
  } finally {
    release();
  }
}

function readParams(verb: Verb, data: Uint8Array): Record<string, unknown> {
  if (data.length > JOB_LIMITS.callBytes)
    throw new MeshError('bad_request', `The call is over ${JOB_LIMITS.callBytes / 1024} KiB.`, {
      nextStep: 'Stage a large set of jobs in parts.',
    });
  const parsed = calls[verb].params.safeParse(data.length === 0 ? {} : parseJson(Buffer.from(data).toString()));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, ISSUES_SHOWN)
    .map(({ path, message }) => `${path.join('.').slice(0, 200) || 'The body'}: ${message}`);
  throw new MeshError('bad_request', faults.join('\n'), {
    nextStep: 'The body of a call is its params, as a JSON object.',
  });
}

/** Names only: a job's script or prompt stays out of the events. */
function subjectOf({ job, jobs, reason, id, source, host }: Record<string, unknown>): string {
  const named = isRecord(jobs) ? Object.keys(jobs).join(', ') : (job ?? reason ?? id ?? source ?? host);
  return typeof named === 'string' && named ? named : 'Done.';
}
