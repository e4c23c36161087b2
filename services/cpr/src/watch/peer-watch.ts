import { announce, exchange, listen, newInbox, type NatsConnection } from '@agent-cpr/bus';
import {
  heartbeatSchema,
  leaderBeatSchema,
  messageOf,
  PUBLIC_REPLY_PREFIX,
  readAnnouncement,
  stanceSchema,
  subjects,
  type Heartbeat,
} from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { Agent } from '../agent.ts';
import { beatEveryMs } from '../presence.ts';
import type { Alerts } from './alerts.ts';
import { Leader } from './leader.ts';
import { Peer, type PeerLink } from './peer.ts';
import type { Speaker } from './speaker.ts';

const PING_WAIT_MS = 1000;
/** Stands for the leading orchestrator where a peer's name would. No agent can have this name. */
const LEADER = 'jobs:leader';

/**
 * Watches the leader and the peers in the config, and no others, so its cost does not grow with the fleet. Their
 * silence counts only while this daemon hears its own heartbeat come back: a lost server, a frozen daemon and
 * a suspended laptop all stop that clock, and so blame no peer.
 */
export class PeerWatch {
  readonly #agent: Agent;
  readonly #alerts: Alerts;
  readonly #log: Logger;
  readonly #peers = new Map<string, Peer>();
  readonly #busy = new Set<string>();
  #leader: Leader | undefined;
  #connection: NatsConnection | undefined;
  #stops: (() => void)[] = [];
  #lastEchoMs = performance.now();

  constructor(agent: Agent, alerts: Alerts, log: Logger) {
    this.#agent = agent;
    this.#alerts = alerts;
    this.#log = log;
  }

  /** Brings the watched peers in line with the config. */
  async configure(): Promise<void> {
    const { peers, name: self } = this.#agent.config;
    for (const name of this.#peers.keys()) if (!Object.hasOwn(peers, name)) this.#peers.delete(name);
    for (const name of Object.keys(peers))
      if (name !== self && !this.#peers.has(name))
        this.#peers.set(name, await Peer.load(name, this.#agent, this.#alerts));
    this.#leader ??= await Leader.load(this.#agent, this.#alerts);
    if (this.#connection) this.attach(this.#connection);
  }

  attach(connection: NatsConnection): void {
    for (const stop of this.#stops) stop();
    this.#connection = connection;
    this.#stops = connection.isClosed()
      ? []
      : this.#watched().flatMap(([name, watched]) => [
          this.#hearBeats(connection, name, watched),
          this.#hearRivals(connection, name, watched.speaker),
        ]);
  }

  linkUp(): void {
    for (const [, watched] of this.#watched()) watched.forgiveSilence();
  }

  /** This daemon has just heard its own heartbeat. */
  echo(): void {
    const nowMs = performance.now();
    const elapsedMs = Math.min(nowMs - this.#lastEchoMs, beatEveryMs(this.#agent.config));
    this.#lastEchoMs = nowMs;
    const connection = this.#connection;
    for (const [name, watched] of this.#watched()) {
      if (!connection || this.#busy.has(name)) continue;
      this.#busy.add(name);
      void watched
        .advance(elapsedMs, this.#linkTo(connection, name))
        .catch((error: unknown) => this.#log.error(`Could not watch ${name}: ${messageOf(error)}`))
        .finally(() => this.#busy.delete(name));
    }
  }

  get expectsLeader(): boolean {
    return this.#leader?.isExpected ?? false;
  }

  summary(): Heartbeat['peers'] {
    return Object.fromEntries([...this.#peers].map(([name, peer]) => [name, peer.summary]));
  }

  #watched(): [string, Peer | Leader][] {
    return this.#leader ? [...this.#peers, [LEADER, this.#leader]] : [...this.#peers];
  }

  #hearBeats(connection: NatsConnection, name: string, watched: Peer | Leader): () => void {
    if (watched instanceof Leader)
      return listen(connection, subjects.leader, ({ subject, data }) => {
        const beat = readAnnouncement(leaderBeatSchema, data);
        if (beat && subject === subjects.leader) watched.hear(beat);
      });
    return listen(connection, subjects.beat(name), ({ subject, data }) => {
      const beat = readAnnouncement(heartbeatSchema, data);
      if (beat && subject === subjects.beat(name)) watched.hear(beat);
    });
  }

  #hearRivals(connection: NatsConnection, name: string, speaker: Speaker): () => void {
    const prefix = subjects.watch(name, '');
    return listen(connection, `${prefix}*`, ({ subject, data }) => {
      const stance = readAnnouncement(stanceSchema, data);
      const watcher = subject.slice(prefix.length);
      // A peer has no say in whether it is reported.
      const isRival = subject.startsWith(prefix) && watcher !== this.#agent.config.name && watcher !== name;
      if (stance && isRival) speaker.hearRival(watcher, stance, this.#linkTo(connection, name));
    });
  }

  #linkTo(connection: NatsConnection, name: string): PeerLink {
    const { config } = this.#agent;
    // A ping that gets no answer holds up the next announcement.
    const everyS = (beatEveryMs(config) + PING_WAIT_MS) / 1000;
    return {
      announce: (stance) => announce(connection, subjects.watch(name, config.name), { stance, every_s: everyS }),
      answers: async () => {
        const inbox = newInbox(PUBLIC_REPLY_PREFIX);
        const ping = { command: 'ping', source: config.name, reply_to: inbox };
        const outcome = await exchange(connection, subjects.recovery(name), inbox, ping, PING_WAIT_MS).catch(
          () => undefined,
        );
        return outcome?.kind === 'reply';
      },
    };
  }
}
