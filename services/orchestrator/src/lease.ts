import { hostname } from 'node:os';
import { bootId, isAlive, pidNamespace, readProcess } from '@agent-cpr/proc';
import type { RecordOf } from './store/kinds.ts';
import { ONLY, type Mirror } from './store/mirror.ts';

type Holder = NonNullable<RecordOf<'lease'>['holder']>;

/**
 * Decides which orchestrator ticks. A standby takes over when the record has not changed for the lease time by its
 * own monotonic clock, so hosts need not agree on the time. Nothing's safety rests on it: two leaders only race for the same writes.
 */
export class Lease {
  readonly #mirror: Mirror;
  readonly #self: Holder = {
    host: hostname(),
    bootId: bootId(),
    // /proc may hide the processes of other users.
    view: `${pidNamespace()} ${process.getuid?.() ?? ''}`,
    pid: process.pid,
    startTicks: readProcess(process.pid)?.startTicks ?? 0,
  };
  #seen = { seq: -1, atMs: 0 };
  #renewedAtMs = -Infinity;

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  get isHeld(): boolean {
    const holder = this.#mirror.get('lease')?.holder;
    return holder?.pid === this.#self.pid && holder.startTicks === this.#self.startTicks && this.#isHere(holder);
  }

  /** Whether its holder has renewed it within the lease time. */
  get isFresh(): boolean {
    return (
      this.#mirror.seqOf('lease') !== this.#seen.seq ||
      performance.now() - this.#seen.atMs < (this.#mirror.get('lease')?.leaseMs ?? 0)
    );
  }

  /** Renews or takes the lease if it is time. The mirror must be current. */
  async attend(leaseMs: number): Promise<void> {
    const nowMs = performance.now();
    const seq = this.#mirror.seqOf('lease');
    if (seq !== this.#seen.seq) this.#seen = { seq, atMs: nowMs };
    const { holder, leaseMs: grantedMs = leaseMs } = this.#mirror.get('lease') ?? {};
    const isFree = !holder || nowMs - this.#seen.atMs >= grantedMs || (this.#isHere(holder) && !isAlive(holder));
    if (!(this.isHeld ? nowMs - this.#renewedAtMs >= leaseMs / 4 : isFree)) return;
    if (await this.#mirror.put('lease', ONLY, { holder: this.#self, leaseMs, renewedMs: Date.now() }, seq))
      this.#renewedAtMs = nowMs;
  }

  async release(): Promise<void> {
    if (this.isHeld) await this.#mirror.put('lease', ONLY, { holder: null, leaseMs: 0, renewedMs: Date.now() });
  }

  #isHere({ host, bootId: boot, view }: Holder): boolean {
    return host === this.#self.host && boot === this.#self.bootId && view === this.#self.view;
  }
}
