import { heartbeatSchema, isName, readAnnouncement, subjects, type Heartbeat } from '@agent-cpr/protocol';
import type { Trace } from './types.ts';

export const AGENTS_MAX = 5000;
const DAEMONS_PER_NAME_MAX = 4;

/** One moment by two clocks: the steady one measures waits, and the wall clock gives dates. */
export interface Moment {
  steadyMs: number;
  wallMs: number;
}

export interface Sighting {
  beat: Omit<Heartbeat, 'peers'>;
  heard: Moment;
  /** By the steady clock. The daemon was running then. */
  aliveSinceMs: number;
  skewMs: number | null;
}

/** What came of a ping: an answer from an `older` or a `current` daemon, the server's word that it is `gone`, or nothing. */
export type Pong = 'older' | 'current' | 'gone' | 'unanswered';

export interface Entry {
  isExpected: boolean;
  /** One for each daemon of this name, the newest last. */
  sightings: Sighting[];
  trace: Trace;
  pong?: Pong;
}

/** Everything heard of the fleet. It does no I/O and reads no clock. */
export class Census {
  readonly entries = new Map<string, Entry>();
  skipped = 0;
  isTruncated = false;
  /** When a daemon was last heard for the first time. */
  newsAtMs = -Infinity;

  expect(name: string): void {
    const entry = this.#entry(name);
    if (entry) entry.isExpected = true;
  }

  /** Takes in what someone else, or an earlier run, saw. The later sighting wins. */
  recall(name: string, trace: Trace): void {
    const entry = this.entries.get(name);
    if (!entry) return;
    const isLater = (trace.seenAtMs ?? 0) >= (entry.trace.seenAtMs ?? 0);
    entry.trace = isLater
      ? { ...entry.trace, left: undefined, ...trace }
      : { ...trace, left: undefined, ...entry.trace };
  }

  hear(subject: string, data: Uint8Array, heard: Moment): void {
    // Only the subject proves who speaks.
    const name = subject.slice(subjects.beat('').length);
    const whole = isName(name) ? readAnnouncement(heartbeatSchema, data) : undefined;
    if (!whole) this.skipped++;
    const entry = whole && this.#entry(name);
    if (!entry) return;

    const { peers, ...beat } = whole;
    const skewMs = Date.parse(beat.at) - heard.wallMs;
    const earlier = entry.sightings.find(({ beat: { pid, host, boot_id } }) => {
      return pid === beat.pid && host === beat.host && boot_id === beat.boot_id;
    });
    if (!earlier) this.newsAtMs = heard.steadyMs;
    const aliveSinceMs = earlier?.aliveSinceMs ?? heard.steadyMs - Math.max(0, beat.uptime_s) * 1000;
    entry.pong = undefined;
    entry.sightings = [
      ...entry.sightings.filter((sighting) => sighting !== earlier).slice(1 - DAEMONS_PER_NAME_MAX),
      { beat, heard, aliveSinceMs, skewMs: Number.isNaN(skewMs) ? null : skewMs },
    ];
    for (const [peer, { last_seen: lastSeen, left }] of Object.entries(peers)) {
      this.expect(peer);
      const seenAtMs = Math.min(Date.parse(lastSeen ?? '') - skewMs, heard.wallMs);
      this.recall(peer, { ...(seenAtMs > 0 && { seenAtMs }), ...(left && { left: 'stopped' }) });
    }
  }

  #entry(name: string): Entry | undefined {
    if (!this.entries.has(name) && isName(name)) {
      if (this.entries.size >= AGENTS_MAX) this.isTruncated = true;
      else this.entries.set(name, { isExpected: false, sightings: [], trace: {} });
    }
    return this.entries.get(name);
  }
}
