import { announce, encodeJson, listen, routeReply, type Incoming, type NatsConnection } from '@agent-cpr/bus';
import {
  decodeRequest,
  isName,
  LIMITS,
  MeshError,
  PUBLIC_REPLY_PREFIX,
  subjects,
  UNPROVEN,
  type Reply,
} from '@agent-cpr/protocol';
import { countRequest } from '../v8-settings.ts';
import type { Dispatcher } from './dispatcher.ts';

/** If two daemons share a name by mistake, each request is still carried out and answered once. */
const QUEUE = 'agent-cpr';

/** Serves recovery requests on this connection. Returns a function that stops taking new ones. */
export function serveRecovery(connection: NatsConnection, name: string, dispatcher: Dispatcher): () => void {
  // Pings share one reply for a second, which is then encoded once.
  let last: { reply: unknown; bytes: Uint8Array } | undefined;
  const encode = (reply: unknown): Uint8Array => {
    if (!last || last.reply !== reply) last = { reply, bytes: encodeJson(reply) };
    return last.bytes;
  };

  const send = (subject: string | undefined, sender: string, reply: Reply): void => {
    if (subject === undefined || announce(connection, subject, reply, encode) || connection.isClosed()) return;
    const tooLarge = new MeshError('limit_reached', "The reply is larger than the NATS server's max_payload.", {
      nextStep: 'Ask for less: one section, or fewer lines.',
    });
    announce(connection, subject, dispatcher.refuse(reply.command, sender, tooLarge));
  };

  const serve = (message: Incoming, sender: string): void => {
    countRequest();
    const decoded = decodeRequest(message.data);
    const { subject, counts } = routeReply(sender, message.reply, decoded.replyTo);
    const reply = counts
      ? dispatcher.dispatch(decoded, sender)
      : dispatcher.refuse(decoded.command, sender, misdirected(sender));
    if (reply instanceof Promise) void reply.then((ready) => send(subject, sender, ready));
    else send(subject, sender, reply);
  };

  const prefix = subjects.recoveryFrom(name, '');
  const serveProven = (message: Incoming): void => {
    // A message can be steered into a subscription under another subject, so the subject is checked again.
    const sender = message.subject.startsWith(prefix) ? message.subject.slice(prefix.length) : '';
    if (isName(sender)) serve(message, sender);
  };

  const stops = [
    listen(connection, subjects.recovery(name), (message) => serve(message, UNPROVEN), QUEUE),
    listen(connection, `${prefix}*`, serveProven, QUEUE),
  ];
  return () => stops.forEach((stop) => stop());
}

function misdirected(sender: string): MeshError {
  const places = sender === UNPROVEN ? `_INBOX. or ${PUBLIC_REPLY_PREFIX}.` : `${subjects.inbox(sender)}.`;
  return new MeshError(
    'bad_request',
    'The request names a reply subject that its sender may not use, so it was not carried out.',
    {
      nextStep: `Use a subject under ${places} with no wildcards or spaces, of up to ${LIMITS.subjectChars} characters.`,
    },
  );
}
