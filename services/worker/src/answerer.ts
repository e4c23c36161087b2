import { announce, listen, routeReply, type NatsConnection } from '@agent-cpr/bus';
import { isName, messageOf, readAnnouncement } from '@agent-cpr/protocol';
import { Throttle } from '@agent-cpr/runtime';
import type * as z from 'zod';
import type { Worker } from './worker.ts';

/** Answers requests on a subject whose last part is the sender. One that is malformed, or one too many, gets no reply. */
export function answerRequests<Request>(
  { mesh, service }: Worker,
  connection: NatsConnection,
  pattern: string,
  schema: z.ZodType<Request>,
  answer: (request: Request) => Promise<object>,
): void {
  const throttle = new Throttle();
  listen(connection, pattern, ({ subject, data, reply }) => {
    // `cpr up` takes an answer to mean that this worker has accepted the server.
    if (!mesh.connection) return;
    const sender = subject.split('.').at(-1) ?? '';
    const route = isName(sender) && routeReply(sender, reply, undefined).subject;
    const request = readAnnouncement(schema, data);
    const release = route && request && throttle.admit(sender, performance.now());
    if (!release) return;
    void answer(request)
      .then((body) => announce(connection, route, body))
      .catch((error: unknown) => service.log.warn(`Cannot answer ${subject}: ${messageOf(error)}`))
      .finally(release);
  });
}
