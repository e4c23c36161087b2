import { mayReplyOn, UNPROVEN } from '@agent-cpr/protocol';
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

export interface ReplyRoute {
  /** Where the reply goes; undefined when there is nowhere safe. */
  subject: string | undefined;
  /** False when the request named a place that its sender may not use. It is then not carried out. */
  counts: boolean;
}

/** Applies the reply rules of docs/protocol.md to the NATS reply subject and the body's `reply_to`. */
export function routeReply(sender: string, natsReply: string | undefined, replyTo: unknown): ReplyRoute {
  const safeReply = natsReply !== undefined && mayReplyOn(sender, natsReply) ? natsReply : undefined;
  if (sender !== UNPROVEN) return { subject: safeReply, counts: safeReply !== undefined };
  if (replyTo === undefined) return { subject: safeReply, counts: safeReply === natsReply };
  if (typeof replyTo === 'string' && mayReplyOn(sender, replyTo)) return { subject: replyTo, counts: true };
  return { subject: safeReply, counts: false };
}
