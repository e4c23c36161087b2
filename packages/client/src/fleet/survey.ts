import { announce } from '@agent-cpr/bus';
import { MeshError, subjects } from '@agent-cpr/protocol';
import { overhear, serverAnswers, type Listener, type Mesh } from '../mesh.ts';
import { parseReply, readReply } from '../reply.ts';
import { Census, type Entry, type Pong } from './census.ts';
import { beating, fleetOf, type Hearing } from './rows.ts';
import type { Fleet } from './types.ts';

const PINGS_AT_ONCE_MAX = 500;

/** Returns the text of an agent's reply to a ping. */
export type Ping = (agent: string, timeoutMs: number) => Promise<string>;

/** Listens to the fleet, and keeps track of whether the server is there to be listened to. */
export class Survey {
  readonly census = new Census();
  readonly hearing: Hearing = { isConnected: true, confirmedAtMs: -Infinity, regainedAtMs: -Infinity };
  /** The server will not pass on this login's roll call, so heartbeats come only in their own time. */
  isRollCallRefused = false;
  readonly #mesh: Mesh;
  readonly #ping: Ping;
  readonly #listener: Listener;
  readonly #statuses: AsyncIterable<{ type: string; error?: Error }>;
  readonly #pinged = new Map<string, number>();
  #pingsUnderWay = 0;

  constructor(mesh: Mesh, ping: Ping) {
    this.#mesh = mesh;
    this.#ping = ping;
    this.#listener = overhear(mesh, { subject: subjects.beat('*'), what: 'heartbeats' }, (subject, data) =>
      this.census.hear(subject, data, { steadyMs: performance.now(), wallMs: Date.now() }),
    );
    this.#statuses = mesh.connection.status();
    void this.#followStatus();
  }

  callRoll(): void {
    announce(this.#mesh.connection, subjects.rollCall, {});
  }

  /** Asks the server whether it is there, and returns that. */
  async confirm(waitMs?: number): Promise<boolean> {
    const askedAtMs = performance.now();
    const isConnected = await serverAnswers(this.#mesh.connection, waitMs);
    this.#listener.check();
    if (isConnected && !this.hearing.isConnected) {
      this.hearing.regainedAtMs = askedAtMs;
      this.#pinged.clear();
      this.callRoll();
    }
    if (isConnected) this.hearing.confirmedAtMs = askedAtMs;
    else for (const entry of this.census.entries.values()) entry.pong = undefined;
    return (this.hearing.isConnected = isConnected);
  }

  /** Pings the agents that are not heard, each at most once in `everyMs`. An older daemon shows itself no other way. */
  pingUnheard(timeoutMs: number, everyMs: number): void {
    const nowMs = performance.now();
    for (const [name, entry] of this.census.entries) {
      if (this.#pingsUnderWay >= PINGS_AT_ONCE_MAX) return;
      if (nowMs - (this.#pinged.get(name) ?? -Infinity) < everyMs || beating(entry, this.hearing).length > 0) continue;
      this.#pinged.set(name, nowMs);
      void this.#pingOne(name, entry, timeoutMs);
    }
  }

  fleet(): Fleet {
    return fleetOf(this.census, this.hearing, Date.now());
  }

  stop(): void {
    this.#listener.stop();
    // The NATS client's iterator has this method, though its type does not say so.
    (this.#statuses as { stop?: () => void }).stop?.();
  }

  async #pingOne(name: string, entry: Entry, timeoutMs: number): Promise<void> {
    this.#pingsUnderWay++;
    const pong = await this.#ping(name, timeoutMs)
      .then((text): Pong => (readReply('ping', parseReply(name, text)).kind === 'foreign' ? 'older' : 'current'))
      .catch((error: unknown): Pong => {
        const code = error instanceof MeshError && error.code;
        return code === 'no_daemon' ? 'gone' : code === 'foreign_reply' ? 'older' : 'unanswered';
      });
    this.#pingsUnderWay--;
    if (beating(entry, this.hearing).length > 0) return;
    entry.pong = pong;
    if (pong === 'older' || pong === 'current') this.census.recall(name, { seenAtMs: Date.now() });
  }

  async #followStatus(): Promise<void> {
    for await (const { type, error } of this.#statuses) {
      if (type === 'disconnect') this.hearing.isConnected = false;
      else if (error?.message.includes(subjects.rollCall)) this.isRollCallRefused = true;
    }
  }
}
