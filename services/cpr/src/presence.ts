import { hostname } from 'node:os';
import { announce, listen, type NatsConnection } from '@agent-cpr/bus';
import { bootId, commandLineOf, isAlive, readProcess } from '@agent-cpr/proc';
import {
  HEARTBEAT_BYTES_MAX,
  heartbeatSchema,
  parseJson,
  subjects,
  VERSION,
  type Finding,
  type Heartbeat,
} from '@agent-cpr/protocol';
import type { Logger } from './log.ts';

const BEAT_EVERY_MS = 5000;
const TWIN_FORGOTTEN_MS = 3 * BEAT_EVERY_MS;
/** A daemon gives way only this soon after it first connects, so that no message can stop an established one. */
const YIELD_WITHIN_MS = 10_000;

/** Announces this daemon, and notices another of the same name. */
export class Presence {
  readonly #self: Omit<Heartbeat, 'uptime_s'>;
  readonly #log: Logger;
  readonly #onLocalTwin: (pid: number) => void;
  #connection: NatsConnection | undefined;
  #firstConnectedMs: number | undefined;
  #twin: { beat: Heartbeat; heardMs: number } | undefined;
  #answeredMs = -Infinity;

  constructor(agent: string, log: Logger, onLocalTwin: (pid: number) => void) {
    const { pid } = process;
    this.#self = {
      agent,
      version: VERSION,
      host: hostname(),
      boot_id: bootId(),
      pid,
      start_ticks: readProcess(pid)?.startTicks ?? 0,
    };
    this.#log = log;
    this.#onLocalTwin = onLocalTwin;
    setInterval(() => this.beat(), BEAT_EVERY_MS).unref();
  }

  attach(connection: NatsConnection): void {
    this.#connection = connection;
    this.#firstConnectedMs ??= performance.now();
    listen(connection, subjects.beat(this.#self.agent), ({ data }) => {
      const beat =
        data.length <= HEARTBEAT_BYTES_MAX && heartbeatSchema.safeParse(parseJson(Buffer.from(data).toString())).data;
      if (beat) void this.#hear(beat);
    });
  }

  beat(): void {
    const beat: Heartbeat = { ...this.#self, uptime_s: Math.floor(process.uptime()) };
    if (this.#connection) announce(this.#connection, subjects.beat(beat.agent), beat);
  }

  findings(): Finding[] {
    const twin = this.#twin;
    if (!twin || performance.now() - twin.heardMs > TWIN_FORGOTTEN_MS) return [];
    if (this.#isLocal(twin.beat) && !isAlive({ pid: twin.beat.pid, startTicks: twin.beat.start_ticks })) return [];
    const { agent, host } = this.#self;
    return [
      {
        code: 'duplicate_name',
        severity: 'critical',
        message: `Two daemons are named ${agent}: this one on ${host}, and process ${twin.beat.pid} on ${twin.beat.host}. A request may reach either.`,
        next_step: 'Stop one, or give it another name.',
      },
    ];
  }

  #isLocal({ host, boot_id: boot }: Heartbeat): boolean {
    return host === this.#self.host && boot === this.#self.boot_id;
  }

  async #hear(beat: Heartbeat): Promise<void> {
    const self = this.#self;
    if (this.#isLocal(beat) && beat.pid === self.pid) return;
    const wasKnown = this.findings().length > 0;
    this.#twin = { beat, heardMs: performance.now() };
    // Answer a newcomer at once, so that it need not wait a whole period to learn of us.
    if (!wasKnown && performance.now() - this.#answeredMs > 100) {
      this.#answeredMs = performance.now();
      this.beat();
      for (const { message } of this.findings()) this.#log.error(message);
    }
    const isOlder =
      beat.start_ticks < self.start_ticks || (beat.start_ticks === self.start_ticks && beat.pid < self.pid);
    const mayYield = performance.now() - (this.#firstConnectedMs ?? 0) < YIELD_WITHIN_MS;
    if (!this.#isLocal(beat) || !isOlder || !mayYield || this.findings().length === 0) return;
    if ((await commandLineOf(beat.pid)).some((word) => word.includes('agent-cpr'))) this.#onLocalTwin(beat.pid);
  }
}
