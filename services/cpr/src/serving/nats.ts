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
const SHARED_QUEUE = 'agent-cpr';

/** Keeps the daemon subscribed to its requests, in the right queue. */
export class RecoveryDoor {
  readonly #name: string;
  readonly #dispatcher: Dispatcher;
  #open: { connection: NatsConnection; queue: string; stop(): void } | undefined;
  #isClosed = false;

  constructor(name: string, dispatcher: Dispatcher) {
    this.#name = name;
    this.#dispatcher = dispatcher;
  }

  /**
   * A cluster goes on sharing a queue with the subscription that the daemon left at a server that is cut off. So unless
   * there is a namesake, each server has a queue of its own.
   */
  serveOn(connection: NatsConnection | undefined, hasNamesake: boolean): void {
    if (!connection || this.#isClosed) return;
    const { cluster, server_id: server } = connection.info ?? {};
    const queue = cluster && !hasNamesake ? `${SHARED_QUEUE}-${server ?? ''}` : SHARED_QUEUE;
    if (this.#open?.connection === connection && this.#open.queue === queue) return;
    this.#open?.stop();
    this.#open = { connection, queue, stop: serveRecovery(connection, this.#name, this.#dispatcher, queue) };
  }

  close(): void {
    this.#isClosed = true;
    this.#open?.stop();
  }
}

/** Returns a function that stops taking new requests. */
function serveRecovery(connection: NatsConnection, name: string, dispatcher: Dispatcher, queue: string): () => void {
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
    // That is how `cpr doctor` tries who may publish here.
    if (message.data.length === 0 && message.reply === undefined) return;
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
    listen(connection, subjects.recovery(name), (message) => serve(message, UNPROVEN), queue),
    listen(connection, `${prefix}*`, serveProven, queue),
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
