import { messageOf } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import TinyQueue from 'tinyqueue';
import type { Hints } from './hints.ts';
import type { Ledger } from './ledger.ts';
import { trigger } from './rules/pipeline.ts';
import { markLost } from './rules/results.ts';
import { nextSlotMs, tick } from './rules/slots.ts';
import { isRunning, type Draft } from './rules/state.ts';
import { StoreUnavailable } from './store/streams.ts';
import type { Workers } from './workers.ts';

/** How often a job with runs in hand is looked at, and its hints are repeated. */
const REVISIT_MS = 1000;
const VISITS_AT_ONCE = 256;

export interface TickerParts {
  ledger: Ledger;
  workers: Workers;
  hints: Hints;
  log: Logger;
  lostAfterMs(): number;
}

/** The leader's loop. Each job waits in a heap for its next slot, so idle jobs cost nothing. */
export class Ticker {
  /** Jobs whose last visit failed for a reason of their own. */
  readonly problems = new Map<string, string>();
  readonly #parts: TickerParts;
  readonly #wakeAtMs = new Map<string, number>();
  readonly #visiting = new Set<string>();
  #queue = newQueue();
  #timer: { atMs: number; handle: NodeJS.Timeout } | undefined;
  #isOn = false;

  constructor(parts: TickerParts) {
    this.#parts = parts;
  }

  get isOn(): boolean {
    return this.#isOn;
  }

  start(jobs: Iterable<string>): void {
    this.stop();
    this.#isOn = true;
    for (const name of jobs) this.plan(name, true);
  }

  stop(): void {
    this.#isOn = false;
    this.#wakeAtMs.clear();
    this.#queue = newQueue();
  }

  /** Works out when the job next needs a visit. With `isNews`, whatever it has in hand is looked at now. */
  plan(name: string, isNews: boolean): void {
    if (!this.#isOn) return;
    const { ledger } = this.#parts;
    const nowMs = Date.now();
    try {
      const [job, state] = [ledger.definitionOf(name), ledger.stateOf(name)];
      const hasWork = state.runs.length > 0 || (isNews && job?.spec.after !== undefined);
      this.#wake(
        name,
        Math.min(nextSlotMs(job, state, nowMs) ?? Infinity, hasWork ? nowMs + (isNews ? 0 : REVISIT_MS) : Infinity),
      );
    } catch (error) {
      this.problems.set(name, messageOf(error));
    }
  }

  /** Visits the jobs that are due. Each round calls it too, which is what notices a step of the clock. */
  visitDue(): void {
    const nowMs = Date.now();
    for (
      let next = this.#queue.peek();
      next && next.atMs <= nowMs && this.#visiting.size < VISITS_AT_ONCE;
      next = this.#queue.peek()
    ) {
      this.#queue.pop();
      if (this.#wakeAtMs.get(next.name) !== next.atMs || this.#visiting.has(next.name)) continue;
      this.#wakeAtMs.delete(next.name);
      void this.#visit(next.name);
    }
    this.#arm();
  }

  async #visit(name: string): Promise<void> {
    const { ledger, hints, log } = this.#parts;
    this.#visiting.add(name);
    try {
      const before = ledger.stateOf(name).version;
      await ledger.update(name, (draft) => this.#advance(draft));
      // A change has sent its own hints.
      if (ledger.stateOf(name).version === before) hints.send(name, ledger.definitionOf(name), ledger.stateOf(name));
      this.problems.delete(name);
      this.plan(name, false);
    } catch (error) {
      if (!(error instanceof StoreUnavailable) && this.problems.get(name) !== messageOf(error)) {
        this.problems.set(name, messageOf(error));
        log.error({ job: name }, messageOf(error));
      }
      this.#wakeAtMs.delete(name);
      this.#wake(name, Date.now() + REVISIT_MS);
    }
    this.#visiting.delete(name);
    // A wake-up that fell during the visit was passed over.
    const atMs = this.#wakeAtMs.get(name);
    if (atMs !== undefined && atMs <= Date.now()) this.#queue.push({ name, atMs });
    this.visitDue();
  }

  #advance(draft: Draft): void {
    for (const run of draft.state.runs.filter(isRunning)) {
      const silentMs = this.#parts.workers.unvouchedMs(run.worker ?? '', run.token ?? '');
      if (silentMs > this.#parts.lostAfterMs()) markLost(draft, run, silentMs);
    }
    tick(draft);
    trigger(draft);
  }

  #wake(name: string, atMs: number): void {
    if (!this.#isOn || atMs >= (this.#wakeAtMs.get(name) ?? Infinity)) return;
    this.#wakeAtMs.set(name, atMs);
    this.#queue.push({ name, atMs });
    // An earlier wake-up leaves the later one behind in the heap.
    if (this.#queue.length > 4 * this.#wakeAtMs.size + 1000)
      this.#queue = newQueue([...this.#wakeAtMs].map(([job, ms]) => ({ name: job, atMs: ms })));
    this.#arm();
  }

  #arm(): void {
    const atMs = this.#queue.peek()?.atMs;
    if (atMs === undefined || atMs === this.#timer?.atMs || this.#visiting.size >= VISITS_AT_ONCE) return;
    clearTimeout(this.#timer?.handle);
    const fire = (): void => {
      this.#timer = undefined;
      this.visitDue();
    };
    this.#timer = { atMs, handle: setTimeout(fire, Math.min(Math.max(atMs - Date.now(), 0), 60_000)) };
  }
}

function newQueue(entries: { name: string; atMs: number }[] = []): TinyQueue<{ name: string; atMs: number }> {
  return new TinyQueue(entries, (a, b) => a.atMs - b.atMs);
}
