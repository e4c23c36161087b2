import { announce, routeReply, type Incoming, type NatsConnection } from '@agent-cpr/bus';
import { tailRequestSchema } from '@agent-cpr/calls';
import { isName, readAnnouncement } from '@agent-cpr/protocol';
import { Throttle } from '@agent-cpr/runtime';
import type { Dispatcher } from './dispatcher.ts';

/** Answers requests for the output of a run in progress. */
export function tailServer({ active }: Dispatcher): (connection: NatsConnection, message: Incoming) => void {
  const throttle = new Throttle();
  return (connection, { subject, data, reply }) => {
    const sender = subject.split('.')[3] ?? '';
    const route = isName(sender) && routeReply(sender, reply, undefined).subject;
    const request = readAnnouncement(tailRequestSchema, data);
    const release = route && request && throttle.admit(sender, performance.now());
    if (!release) return;
    const claim = [...active].find(({ run }) => run === request.run);
    void (async (): Promise<void> => {
      const redactor = await claim?.redactor?.();
      const text = claim && redactor ? claim.output.wholeLines(redactor).slice(request.offset) : '';
      announce(connection, route, { text, offset: request.offset + text.length, running: claim !== undefined });
    })().finally(release);
  };
}
