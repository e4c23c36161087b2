import { mayReplyOn, UNPROVEN } from '@agent-cpr/protocol';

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
