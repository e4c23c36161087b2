import { commandLineOf, isAlive } from '@agent-cpr/proc';
import type { Finding, Heartbeat } from '@agent-cpr/protocol';
import type { Identity } from './presence.ts';

const FORGOTTEN_AFTER_MS = 15_000;
/** A daemon gives way only this soon after it first connects, so that no message can stop an established one. */
const YIELD_WITHIN_MS = 10_000;

/** Keeps track of another daemon that uses this one's name. */
export class Namesakes {
  readonly #self: Identity;
  #firstConnectedMs: number | undefined;
  #twin: { beat: Heartbeat; heardMs: number } | undefined;

  constructor(self: Identity) {
    this.#self = self;
  }

  connected(): void {
    this.#firstConnectedMs ??= performance.now();
  }

  /** Returns whether this is news. */
  hear(beat: Heartbeat): boolean {
    const wasKnown = this.findings().length > 0;
    this.#twin = beat.leaving ? undefined : { beat, heardMs: performance.now() };
    return !wasKnown && this.findings().length > 0;
  }

  /** Whether that beat is from a daemon that really runs on this host, and was here first. */
  async mustYieldTo(beat: Heartbeat): Promise<boolean> {
    const self = this.#self;
    const isOlder =
      beat.start_ticks < self.start_ticks || (beat.start_ticks === self.start_ticks && beat.pid < self.pid);
    const isNewcomer = performance.now() - (this.#firstConnectedMs ?? 0) < YIELD_WITHIN_MS;
    if (!this.#isLocal(beat) || !isOlder || !isNewcomer || this.findings().length === 0) return false;
    return (await commandLineOf(beat.pid)).some((word) => word.includes('agent-cpr'));
  }

  findings(): Finding[] {
    const twin = this.#twin;
    if (!twin || performance.now() - twin.heardMs > FORGOTTEN_AFTER_MS) return [];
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

  #isLocal({ host, boot_id: boot, pid_namespace: namespace = this.#self.pid_namespace }: Heartbeat): boolean {
    return host === this.#self.host && boot === this.#self.boot_id && namespace === this.#self.pid_namespace;
  }
}
