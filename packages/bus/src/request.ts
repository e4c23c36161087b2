import { randomUUID } from 'node:crypto';
import { timerDelay } from '@agent-cpr/protocol';
import { PermissionViolationError, RequestError, TimeoutError, type NatsConnection } from '@nats-io/transport-node';

export type Exchange =
  | { kind: 'reply'; text: string }
  | { kind: 'no_responders' | 'timeout' | 'disconnected' }
  | { kind: 'refused'; reason: string };

export function newInbox(prefix: string): string {
  return `${prefix}.${randomUUID()}`;
}

/** Sends one request, and waits for one reply on `inbox`. */
export async function exchange(
  connection: NatsConnection,
  subject: string,
  inbox: string,
  body: unknown,
  timeoutMs: number,
): Promise<Exchange> {
  try {
    const reply = await connection.request(subject, JSON.stringify(body), {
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
