import { join } from 'node:path';
import { RecordFile } from '@agent-cpr/files';
import { formatDuration, type Heartbeat } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Agent } from '../agent.ts';
import { epochMs } from '../state.ts';
import type { Alerts } from './alerts.ts';
import { Incident, type AllClear, type Trouble } from './incident.ts';
import { MISSED_MESSAGES_MAX, Speaker, type StanceLink } from './speaker.ts';

const memorySchema = z.object({ lastSeenMs: epochMs, leaving: z.enum(['stopped', 'shutdown']).optional() });
type Memory = z.infer<typeof memorySchema>;

export interface PeerLink extends StanceLink {
  /** Whether its daemon answers a ping. An older one sends no heartbeats. */
  answers(): Promise<boolean>;
}

/** One watched peer: how long it has been silent, and which of its watchers says so. */
export class Peer {
  readonly speaker: Speaker;
  readonly #name: string;
  readonly #agent: Agent;
  readonly #file: RecordFile<Memory>;
  #memory: Memory | undefined;
  #beat: Heartbeat | undefined;
  #silentMs = 0;
  /** False until it has been heard, or has missed its grace, since this daemon started. */
  #isKnown = false;

  private constructor(name: string, agent: Agent, speaker: Speaker) {
    this.#name = name;
    this.#agent = agent;
    this.speaker = speaker;
    this.#file = new RecordFile(join(agent.state.folder, 'peers', `${name}.json`), memorySchema);
  }

  static async load(name: string, agent: Agent, alerts: Alerts): Promise<Peer> {
    const peer = new Peer(name, agent, new Speaker(agent, alerts, await Incident.load(agent, alerts, `peer-${name}`)));
    peer.#memory = await peer.#file.read();
    return peer;
  }

  get summary(): Heartbeat['peers'][string] {
    return {
      last_seen: this.#memory ? new Date(this.#memory.lastSeenMs).toISOString() : null,
      left: this.#memory?.leaving === 'stopped',
    };
  }

  hear(beat: Heartbeat | undefined): void {
    const isNews = !this.#isKnown || beat?.leaving !== this.#memory?.leaving;
    this.#beat = beat;
    this.#silentMs = 0;
    this.#isKnown = true;
    this.#memory = { lastSeenMs: Date.now(), leaving: beat?.leaving };
    if (isNews) void this.#file.write(this.#memory);
  }

  /** After an outage of the server, every peer needs time to find its way back. */
  forgiveSilence(): void {
    if (this.speaker.isQuiet) this.#silentMs = 0;
  }

  /** Moves on by `elapsedMs` of time in which this daemon could have heard the peer. */
  async advance(elapsedMs: number, link: PeerLink): Promise<void> {
    this.speaker.age(elapsedMs);
    this.#silentMs += elapsedMs;
    if (this.#silentMs > this.#allowedSilenceMs() && (await link.answers())) this.hear(undefined);
    const trouble = this.#trouble();
    if (!trouble) return this.speaker.rest(link, this.#isKnown ? () => this.#recovery() : undefined);
    if (!this.speaker.isReporting && this.#memory) void this.#file.write(this.#memory);
    return this.speaker.report(trouble, link);
  }

  #allowedSilenceMs(): number {
    const { watch, peers } = this.#agent.config;
    if (this.#memory?.leaving === 'stopped') return Infinity;
    const graceMs = Math.max(
      peers[this.#name]?.grace ?? watch.graceMs,
      MISSED_MESSAGES_MAX * (this.#beat?.every_s ?? 0) * 1000,
    );
    return this.#memory?.leaving === 'shutdown' ? Math.max(graceMs, watch.rebootGraceMs) : graceMs;
  }

  #trouble(): Trouble | undefined {
    const name = this.#name;
    const next = [`Seen by ${this.#agent.config.name}.`, `Next: cpr recover ${name}`];
    if (this.#silentMs <= this.#allowedSilenceMs()) {
      const unreported = this.#beat?.leaving ? undefined : this.#beat?.unreported;
      return unreported === undefined
        ? undefined
        : {
            title: unreported,
            lines: [this.#beat?.gateway?.problem ?? 'Its daemon has no alert target of its own.', ...next],
            isCritical: true,
          };
    }
    const memory = this.#memory;
    const since = memory
      ? `It was last heard ${formatDuration(Date.now() - memory.lastSeenMs)} ago`
      : 'It has never been heard from';
    const cause =
      memory?.leaving === 'shutdown'
        ? 'Its host shut down, and has not come back.'
        : 'Its daemon, its host or its network is down.';
    return {
      title: `${name} is silent`,
      lines: [`${since}, and does not answer a ping. ${cause}`, ...next],
      forMs: this.#silentMs,
      isCritical: true,
    };
  }

  #recovery(): AllClear {
    const beat = this.#beat;
    if (beat?.leaving)
      return {
        title: `${this.#name} was stopped on purpose`,
        line: 'Its daemon said goodbye, so its silence is expected.',
      };
    const details = beat
      ? `, up for ${formatDuration(beat.uptime_s * 1000)} on ${beat.host}. Its gateway is ${beat.gateway?.state ?? 'not checked yet'}`
      : '';
    return { title: `${this.#name} is back`, line: `Its daemon answers${details}.` };
  }
}
