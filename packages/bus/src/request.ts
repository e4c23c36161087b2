import { randomUUID } from 'node:crypto';
import { MeshError, timerDelay } from '@agent-cpr/protocol';
import { PermissionViolationError, RequestError, TimeoutError, type NatsConnection } from '@nats-io/transport-node';
import { encodeJson } from './serve.ts';

export type Exchange =
  | { kind: 'reply'; text: string }
  | { kind: 'no_responders' | 'timeout' | 'disconnected' }
  | { kind: 'refused'; reason: string };

export function newInbox(prefix: string): string {
  return `${prefix}.${randomUUID()}`;
}

const openExchanges = new WeakMap<NatsConnection, Set<(outcome: Exchange) => void>>();

/** Sends one request, and waits for one reply on `inbox`. */
export function exchange(...request: Parameters<typeof ask>): Promise<Exchange> {
  const [connection] = request;
  // When a connection closes, the client drops such a request with its timer, and never settles it.
  const open = openExchanges.get(connection) ?? new Set();
  if (!openExchanges.has(connection)) {
    openExchanges.set(connection, open);
    void connection.closed().then(() => open.forEach((end) => end({ kind: 'disconnected' })));
  }
  return new Promise((resolve, reject) => {
    open.add(resolve);
    void ask(...request)
      .then(resolve, reject)
      .finally(() => open.delete(resolve));
  });
}

async function ask(
  connection: NatsConnection,
  subject: string,
  inbox: string,
  body: unknown,
  timeoutMs: number,
): Promise<Exchange> {
  const data = encodeJson(body);
  const bytesMax = connection.info?.max_payload ?? Infinity;
  if (data.length > bytesMax)
    throw new MeshError('bad_request', `The request has ${data.length} bytes, and the NATS server takes ${bytesMax}.`, {
      nextStep: "Send less, or raise max_payload in the server's config. The usual 1 MiB is enough for every call.",
    });
  try {
    const reply = await connection.request(subject, data, {
      noMux: true,
      reply: inbox,
      timeout: timerDelay(timeoutMs),
    });
    return { kind: 'reply', text: reply.string() };
  } catch (error) {
    const cause = error instanceof RequestError ? error.cause : error;
    if (error instanceof RequestError && error.isNoResponders()) return { kind: 'no_responders' };
    if (cause instanceof TimeoutError || error instanceof TimeoutError) return { kind: 'timeout' };
    if (cause instanceof PermissionViolationError) return { kind: 'refused', reason: cause.message };
    if (connection.isClosed()) return { kind: 'disconnected' };
    throw error;
  }
}
