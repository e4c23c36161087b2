import { exchange, newInbox, type Exchange, type NatsConnection } from '@agent-cpr/bus';
import { isRecord, parseJson, PUBLIC_REPLY_PREFIX, subjects, type RequestMessage } from '@agent-cpr/protocol';
import type { NatsSettings } from '@agent-cpr/config';
import { serverAnswers } from './mesh.ts';
import type { Call, Transport } from './transport.ts';
import { unansweredError, type Unanswered } from './unanswered.ts';
import { judgeProbe, type Vigil } from './vigil.ts';

const PROBE_EVERY_MS = 1000;
const PROBE_WAIT_MS = 5000;

type Outcome = Exchange | Unanswered;
type Send = (request: RequestMessage, timeoutMs: number) => Promise<Exchange>;

export class NatsTransport implements Transport {
  readonly #connection: NatsConnection;
  readonly #settings: NatsSettings;
  readonly #waiting = new Set<(outcome: Outcome) => void>();
  #isLinked = true;

  constructor(connection: NatsConnection, settings: NatsSettings) {
    this.#connection = connection;
    this.#settings = settings;
    void this.#followLink();
  }

  async send(call: Call): Promise<string> {
    const outcome = await this.#route(call);
    if (outcome.kind === 'reply') return outcome.text;
    const isServersFault =
      outcome.kind === 'timeout' || outcome.kind === 'silent' ? !(await serverAnswers(this.#connection)) : false;
    throw unansweredError(isServersFault ? { kind: 'disconnected' } : outcome, call, this.#settings.servers.join(', '));
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #route(call: Call): Promise<Outcome> {
    // While the server is away, the NATS client drops what it is given.
    if (!this.#isLinked || this.#connection.isClosed()) return { kind: 'not_connected' };
    const { sender, isSenderGuessed } = this.#settings;
    const plain: Send = (request, timeoutMs) => {
      // Older daemons answer only on reply_to; the NATS reply subject brings the server's "no responders".
      const inbox = newInbox(PUBLIC_REPLY_PREFIX);
      const body = { ...request, reply_to: inbox };
      return exchange(this.#connection, subjects.recovery(call.agent), inbox, body, timeoutMs);
    };
    if (sender === undefined) return this.#await(call, plain);

    const subject = subjects.recoveryFrom(call.agent, sender);
    const asSender: Send = (request, timeoutMs) =>
      exchange(this.#connection, subject, newInbox(subjects.inbox(sender)), request, timeoutMs);
    const proven = await this.#await(call, asSender);
    if (proven.kind !== 'no_responders' && !(isSenderGuessed && isTurnedAway(proven))) return proven;
    const unproven = await this.#await(call, plain);
    // A login that may not use the plain subject has already learnt all there is to know.
    if (unproven.kind === 'refused') return proven;
    if (proven.kind !== 'no_responders' || !isTurnedAway(unproven)) return unproven;
    // The daemon may have started between the two, and would then know this sender.
    const again = await this.#await(call, asSender);
    return again.kind === 'no_responders' ? unproven : again;
  }

  /** Waits for the reply, and pings the daemon meanwhile so as not to wait for one that cannot come. */
  async #await(call: Call, send: Send): Promise<Outcome> {
    const startMs = performance.now();
    let timer: NodeJS.Timeout | undefined;
    let end: (outcome: Outcome) => void = () => undefined;
    const ended = new Promise<Outcome>((resolve) => (end = resolve));
    const probeLater = (vigil: Vigil): void => {
      if (this.#waiting.has(end)) timer = setTimeout(() => void probe(vigil), PROBE_EVERY_MS);
    };
    const probe = async (vigil: Vigil): Promise<void> => {
      const sentAtMs = performance.now() - startMs;
      const ping = { command: 'ping', params: {}, source: call.request.source };
      const outcome = await send(ping, PROBE_WAIT_MS).catch((): Exchange => ({ kind: 'disconnected' }));
      const next = judgeProbe(vigil, { outcome, sentAtMs, endedAtMs: performance.now() - startMs }, call.isPatient);
      if ('kind' in next) end(next);
      else probeLater(next);
    };
    this.#waiting.add(end);
    if (call.request.command !== 'ping') probeLater({ absences: 0, heardAtMs: 0 });
    try {
      return await Promise.race([
        send(call.request, call.timeoutMs).catch((error: unknown) => this.#lost(error)),
        ended,
      ]);
    } finally {
      this.#waiting.delete(end);
      clearTimeout(timer);
    }
  }

  #lost(error: unknown): Outcome {
    if (this.#isLinked) throw error;
    return { kind: 'disconnected' };
  }

  async #followLink(): Promise<void> {
    // A reply sent while the link was down is gone, so nobody waits on.
    const lose = (): void => {
      this.#isLinked = false;
      for (const end of this.#waiting) end({ kind: 'disconnected' });
    };
    for await (const { type } of this.#connection.status()) {
      if (type === 'disconnect') lose();
      else if (type === 'reconnect') this.#isLinked = true;
    }
    lose();
  }
}

/** Whether the server or the daemon's allow list refused the request, so that nothing was carried out. */
function isTurnedAway(outcome: Outcome): boolean {
  const reply = outcome.kind === 'reply' ? parseJson(outcome.text) : undefined;
  return outcome.kind === 'refused' || (isRecord(reply) && isRecord(reply.error) && reply.error.code === 'forbidden');
}
