import { setMaxListeners } from 'node:events';
import { announce, exchange, listen, newInbox, routeReply, type Incoming, type NatsConnection } from '@agent-cpr/bus';
import { teamSubjects } from '@agent-cpr/calls';
import { isName, MeshError, subjects } from '@agent-cpr/protocol';
import { BUS_LIMITS, projectKey, projectNameFault } from '@agent-cpr/teams';
import type { Keeper } from './keeper.ts';
import { borrowerOf, readRequest, replyTo, RequestRate, type Received } from './requests.ts';

/** Serves the projects over NATS, for as long as one accepted link to the server lasts. */
export class Line {
  readonly #connection: NatsConnection;
  readonly #name: string;
  readonly #keeper: Keeper;
  readonly #rate = new RequestRate();
  readonly #closing = new AbortController();
  readonly #unlisteners = new Map<string, () => void>();

  constructor(connection: NatsConnection, name: string, keeper: Keeper) {
    this.#connection = connection;
    this.#name = name;
    this.#keeper = keeper;
    setMaxListeners(0, this.#closing.signal);
    this.#listen(teamSubjects.open(name, '*'));
    this.#listen(teamSubjects.open('all', '*'), 'workers');
  }

  setServed(key: string, isServed: boolean): void {
    const subject = teamSubjects.bus(key, '*');
    this.#unlisteners.get(subject)?.();
    this.#unlisteners.delete(subject);
    if (isServed) this.#listen(subject);
  }

  /** Those who wait are told to ask again. */
  close(): void {
    for (const unlisten of this.#unlisteners.values()) unlisten();
    this.#closing.abort();
  }

  #listen(subject: string, queue?: string): void {
    if (this.#connection.isClosed()) return;
    const unlisten = listen(this.#connection, subject, (message) => void this.#answer(message), queue);
    this.#unlisteners.set(subject, unlisten);
  }

  async #answer({ subject, data, reply: inbox }: Incoming): Promise<void> {
    const [, , kind, key, login = ''] = subject.split('.');
    const route = isName(login) && routeReply(login, inbox, undefined).subject;
    if (!route) return;
    let request: (Received & { project: string }) | undefined;
    const reply = await replyTo(() => {
      this.#rate.check(login, performance.now());
      const { project = '', ...rest } = readRequest(data);
      const fault = projectNameFault(project);
      if (fault) throw new MeshError('bad_request', fault);
      if (kind === 'bus' && key !== projectKey(project))
        throw new MeshError('bad_request', `the subject does not have the key of project '${project}'`);
      request = { ...rest, project };
      return this.#keeper.carryOut(request, { login, requestId: request.id, signal: this.#closing.signal });
    });
    const reader = request && borrowerOf(request, reply);
    if (!request || !reader) return void announce(this.#connection, route, reply);
    // Sent as a request, so that the server says at once if the reader was killed while it waited.
    const ownInbox = newInbox(subjects.inbox(this.#name));
    const sent = await exchange(this.#connection, route, ownInbox, reply, BUS_LIMITS.leaseMs).catch(() => undefined);
    const giveBack = { ...request, op: 'give-back' as const, params: { reader } };
    if (sent?.kind === 'no_responders') await replyTo(() => this.#keeper.carryOut(giveBack, { login }));
  }
}
