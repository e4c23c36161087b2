import type { NatsConnection } from '@nats-io/transport-node';

export interface Incoming {
  subject: string;
  data: Uint8Array;
  /** The NATS reply subject. */
  reply: string | undefined;
}

/**
 * Subscribes, and calls `onMessage` for each message. Members of one queue share the messages, so that
 * each gets one answer. Returns a function that unsubscribes.
 */
export function listen(
  connection: NatsConnection,
  subject: string,
  onMessage: (message: Incoming) => void,
  queue?: string,
): () => void {
  const subscription = connection.subscribe(subject, {
    queue,
    callback: (error, message) => {
      // A refused subscription is also reported through the connection's status.
      if (!error) onMessage({ subject: message.subject, data: message.data, reply: message.reply || undefined });
    },
  });
  return () => subscription.unsubscribe();
}

/** Buffer.from() takes small pieces from a pool. Given text, the client would allocate for each message. */
export function encodeJson(body: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(body));
}

/** Publishes JSON if it can, and says whether it did. While the server is away, the client drops what it is given. */
export function announce(
  connection: NatsConnection,
  subject: string,
  body: unknown,
  encode: (body: unknown) => Uint8Array = encodeJson,
): boolean {
  try {
    connection.publish(subject, encode(body));
    return true;
  } catch {
    return false;
  }
}
