import { isDeepStrictEqual } from 'node:util';
import type { Target } from '@agent-cpr/config';
import { sleep } from '@agent-cpr/proc';
import { formatDuration } from '@agent-cpr/protocol';
import { deliver } from './deliver.ts';
import { Ledger, type Errand } from './ledger.ts';
import { withinLimits, type Notice } from './notice.ts';
import { AGE_MAX_MS, decideRetry } from './retry.ts';
import type { MeshLogin } from './sender.ts';

const LOOK_EVERY_MS = 250;

export interface Delivery {
  notice: Notice;
  target: string;
  outcome: 'delivered' | 'retrying' | 'gave_up';
  reason?: string;
}

export interface OutboxOptions {
  file: string;
  /** Asked before each attempt, so that a reload takes effect. */
  targets(): Record<string, Target>;
  /** Needed for `peer` targets. */
  login?(): MeshLogin;
  /** Called once the outcome is saved. It must not throw. */
  onDelivery(delivery: Delivery): void;
  /** Called at the start if the file cannot be read, since what it had queued is then not sent. */
  onUnreadable?(message: string): void;
  /** Ends all sending. What is queued stays for the next start. */
  signal: AbortSignal;
}

/** Sends notices in order for each target, retries them, and goes on after a restart. */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #ledger: Ledger;
  readonly #loaded: Promise<void>;
  readonly #lanes = new Map<string, Promise<void>>();

  constructor(options: OutboxOptions) {
    this.#options = options;
    this.#ledger = new Ledger(options.file);
    this.#loaded = this.#ledger.load().then(() => {
      if (this.problem) options.onUnreadable?.(`${this.problem} Alerts that were queued in it are not sent.`);
      this.#startLanes();
    });
  }

  /** Why the queue is not on disk. */
  get problem(): string | undefined {
    return this.#ledger.problem;
  }

  /** Resolves once the notice is queued. A target that has had this id, or is waiting for it, is skipped. */
  async send(given: Notice, targets: readonly string[]): Promise<void> {
    await this.#loaded;
    const notice = withinLimits(given);
    const dropped: Promise<void>[] = [];
    for (const target of targets) {
      if (this.#ledger.knows(notice.id, target)) continue;
      this.#ledger.errands.push({ notice, target, queuedAtMs: Date.now(), attempts: 0 });
      for (let old = this.#ledger.excess(target); old; old = this.#ledger.excess(target))
        dropped.push(this.#settle(old, 'The outbox is full, so this notice made room for a newer one.'));
    }
    if (targets.length > 0) await Promise.all([...dropped, this.#ledger.save()]);
    this.#startLanes();
  }

  /** The targets whose last delivery has not succeeded. */
  failures(): { target: string; reason: string }[] {
    return [...this.#ledger.failures].flatMap(([target, reason]) => (this.#target(target) ? { target, reason } : []));
  }

  /** Resolves when nothing is being sent: the queues are empty, or the signal has ended the work. */
  async idle(): Promise<void> {
    await this.#loaded;
    while (this.#lanes.size > 0) await Promise.all(this.#lanes.values());
  }

  #target(name: string): Target | undefined {
    const targets = this.#options.targets();
    return Object.hasOwn(targets, name) ? targets[name] : undefined;
  }

  #startLanes(): void {
    for (const errand of this.#ledger.errands) {
      if (this.#options.signal.aborted || this.#lanes.has(errand.target)) continue;
      const lane = this.#attempt(errand).finally(() => {
        this.#lanes.delete(errand.target);
        this.#startLanes();
      });
      this.#lanes.set(errand.target, lane);
    }
  }

  async #attempt(errand: Errand): Promise<void> {
    const { signal } = this.#options;
    const ageMs = (): number => Date.now() - errand.queuedAtMs;
    const target = this.#target(errand.target);
    if (!target) return this.#settle(errand, 'The config no longer has this target.');
    if (ageMs() > AGE_MAX_MS) return this.#settle(errand, `It was still queued after ${formatDuration(AGE_MAX_MS)}.`);
    if (errand.notBeforeMs !== undefined) {
      await this.#wait(errand, target, Math.min(errand.notBeforeMs - Date.now(), AGE_MAX_MS));
      if (!signal.aborted) errand.notBeforeMs = undefined;
      return;
    }

    const { failure } = await deliver(target, errand.notice, {
      signal,
      login: this.#options.login?.(),
      partsAccepted: errand.accepted?.kind === target.kind ? errand.accepted.parts : 0,
      onPart: (parts) => {
        errand.accepted = { kind: target.kind, parts };
        return this.#ledger.save();
      },
    });
    if (!failure) return this.#settle(errand);
    if (signal.aborted || !this.#ledger.errands.includes(errand)) return;

    errand.attempts += 1;
    const retry = decideRetry(failure, errand.attempts, ageMs());
    if ('giveUp' in retry) return this.#settle(errand, retry.giveUp);
    if (failure.retryAfterMs) errand.notBeforeMs = Date.now() + failure.retryAfterMs;
    const queued = this.#ledger.queueOf(errand.target).at(-1);
    await this.#report(errand, 'retrying', failure.reason);
    // A new notice is worth a new attempt: the target may be back, and the notice must not wait out a long backoff.
    await this.#wait(errand, target, retry.waitMs, () => this.#ledger.queueOf(errand.target).at(-1) !== queued);
  }

  /** Ends early when a reload changes or removes the target. */
  async #wait(errand: Errand, target: Target, waitMs: number, isCutShort?: () => boolean): Promise<void> {
    const { signal } = this.#options;
    const untilMs = performance.now() + waitMs;
    while (performance.now() < untilMs && !signal.aborted) {
      await sleep(Math.min(LOOK_EVERY_MS, untilMs - performance.now()));
      if (isCutShort?.()) return;
      if (isDeepStrictEqual(this.#target(errand.target), target)) continue;
      errand.notBeforeMs = undefined;
      return;
    }
  }

  /** Without a reason, it was delivered. */
  #settle(errand: Errand, reason?: string): Promise<void> {
    this.#ledger.settle(errand);
    return this.#report(errand, reason === undefined ? 'delivered' : 'gave_up', reason);
  }

  async #report({ notice, target }: Errand, outcome: Delivery['outcome'], reason?: string): Promise<void> {
    if (reason === undefined || !this.#target(target)) this.#ledger.failures.delete(target);
    else this.#ledger.failures.set(target, reason);
    await this.#ledger.save();
    this.#options.onDelivery({ notice, target, outcome, reason });
  }
}
