import { announce, listen, routeReply, type Incoming, type NatsConnection } from '@agent-cpr/bus';
import { isChange, jobSubjects, opsSubjects, ticketIn, VERBS, type CallReply, type Verb } from '@agent-cpr/calls';
import { isName, replyErrorOf, subjects } from '@agent-cpr/protocol';
import { Throttle } from '@agent-cpr/runtime';
import { answer, isForUs } from './calls/answer.ts';
import { keepFacts } from './calls/ops.ts';
import type { Core } from './core.ts';
import { hearWorker, keepEvent } from './overheard.ts';
import { PULSE_EVERY_MS, readClocks, Tickets } from './tickets.ts';

const QUEUE = 'orchestrator';

// The server goes on sharing a queue with a frozen member. So only changes with no ticket, which must still be made
// once, are shared out. Every orchestrator answers a read, and the first answer counts.
const SHARED_OUT = VERBS.filter(isChange);

export interface Serving {
  takeCalls(): void;
  /** Takes no more calls, and resolves when those in hand are answered. */
  stop(): Promise<void>;
}

/** Answers calls, follows the workers' heartbeats, and copies the mesh's events into the store. */
export function serve(core: Core, connection: NatsConnection): Serving {
  const open = new Set<Promise<unknown>>();
  const throttle = new Throttle();
  const tickets = new Tickets(readClocks());
  const pulse = setInterval(() => tickets.pulse(readClocks()), PULSE_EVERY_MS);

  const onCall = ({ subject, data, reply }: Incoming, isOursAlone: boolean): void => {
    const [, , verb = '', sender = ''] = subject.split('.');
    const route = routeReply(sender, reply, undefined).subject;
    if (subject !== jobSubjects.call(verb, sender) || !isName(sender) || !route) return;
    const ticket = ticketIn(sender, route);
    if ((SHARED_OUT.includes(verb as Verb) && ticket === undefined) !== isOursAlone || !isForUs(core, verb)) return;
    if (ticket !== undefined && !tickets.isOurs(ticket)) return;
    const answered = answer(core, { verb, sender, data, throttle, tickets, ticket, openCalls: open.size })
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
      clearInterval(pulse);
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
