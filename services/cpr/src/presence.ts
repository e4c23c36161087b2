import { hostname } from 'node:os';
import { announce, listen, type NatsConnection } from '@agent-cpr/bus';
import type { Config } from '@agent-cpr/config';
import { bootId, pidNamespace, readProcess } from '@agent-cpr/proc';
import { heartbeatSchema, readAnnouncement, subjects, VERSION, type Heartbeat } from '@agent-cpr/protocol';

const BEAT_EVERY_MS = { least: 100, most: 5000 };
/** However many ask, beats out of turn are at least this far apart. */
const EXTRA_BEAT_GAP_MS = 100;

export type Identity = Pick<
  Heartbeat,
  'agent' | 'version' | 'host' | 'boot_id' | 'pid_namespace' | 'pid' | 'start_ticks'
>;
export type Condition = Omit<Heartbeat, keyof Identity | 'uptime_s' | 'at'>;

export interface PresenceParts {
  condition(): Condition;
  /** Brings the condition up to date. It never rejects. */
  refresh(): Promise<void>;
  /** This daemon's own beat has come back, so it can hear the mesh. */
  onEcho(): void;
  onNamesake(beat: Heartbeat): void;
}

export function beatEveryMs({ watch }: Config): number {
  return Math.min(Math.max(watch.everyMs, BEAT_EVERY_MS.least), BEAT_EVERY_MS.most);
}

export function ownIdentity(agent: string): Identity {
  const { pid } = process;
  return {
    agent,
    version: VERSION,
    host: hostname(),
    boot_id: bootId(),
    pid_namespace: pidNamespace(),
    pid,
    start_ticks: readProcess(pid)?.startTicks ?? 0,
  };
}

/** Publishes this daemon's heartbeat, and listens on that subject for its echo and for namesakes. */
export class Presence {
  readonly #self: Identity;
  readonly #parts: PresenceParts;
  #connection: NatsConnection | undefined;
  #extraAtMs = -Infinity;
  #extra: NodeJS.Timeout | undefined;

  constructor(self: Identity, parts: PresenceParts) {
    this.#self = self;
    this.#parts = parts;
  }

  attach(connection: NatsConnection): void {
    const self = this.#self;
    this.#connection = connection;
    listen(connection, subjects.rollCall, () => this.beatSoon());
    listen(connection, subjects.beat(self.agent), ({ subject, data }) => {
      const beat = subject === subjects.beat(self.agent) && readAnnouncement(heartbeatSchema, data);
      if (!beat) return;
      if (beat.pid === self.pid && beat.host === self.host && beat.boot_id === self.boot_id) this.#parts.onEcho();
      else this.#parts.onNamesake(beat);
    });
  }

  beat(): void {
    if (this.#connection)
      announce(this.#connection, subjects.beat(this.#self.agent), this.#beatOf(this.#parts.condition()));
  }

  beatSoon(): void {
    if (this.#extra) return;
    this.#extra = setTimeout(
      () => {
        this.#extra = undefined;
        this.#extraAtMs = performance.now();
        void this.#parts.refresh().then(() => this.beat());
      },
      Math.max(0, this.#extraAtMs + EXTRA_BEAT_GAP_MS - performance.now()),
    );
  }

  /** Sends the last beat, which says why no more will come. */
  leave(leaving: Heartbeat['leaving']): void {
    const connection = this.#connection;
    const condition = { ...this.#parts.condition(), leaving };
    this.#connection = undefined;
    if (connection && leaving) announce(connection, subjects.beat(this.#self.agent), this.#beatOf(condition));
  }

  #beatOf(condition: Condition): Heartbeat {
    return { ...this.#self, uptime_s: Math.floor(process.uptime()), at: new Date().toISOString(), ...condition };
  }
}
