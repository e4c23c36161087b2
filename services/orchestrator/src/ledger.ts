import { isDeepStrictEqual } from 'node:util';
import { scheduleOf } from '@agent-cpr/jobs';
import type { Config } from '@agent-cpr/config';
import { dayOf } from '@agent-cpr/protocol';
import { Turns } from '@agent-cpr/runtime';
import { spendOn } from './rules/spend.ts';
import { freshState, isSettled, type Definition, type Draft, type JobState, type World } from './rules/state.ts';
import { settle } from './rules/work.ts';
import type { Catalog } from './store/catalog.ts';
import type { History } from './store/history.ts';
import type { StoredJob } from './store/kinds.ts';
import type { Mirror } from './store/mirror.ts';
import { StoreUnavailable } from './store/streams.ts';
import type { Workers } from './workers.ts';

const WRITE_TRIES = 10;

export interface LedgerParts {
  config: () => Config;
  mirror: Mirror;
  catalog: Catalog;
  history: History;
  workers: Workers;
  /** Called once a change is stored, to send what follows from it. */
  onStored(draft: Draft): void;
}

/** Applies the rules to a job's state, and stores the result by compare-and-set. Any orchestrator may, leader or not. */
export class Ledger {
  readonly #parts: LedgerParts;
  readonly #definitions = new WeakMap<StoredJob, Definition>();
  readonly #turns = new Turns();
  /** For each job, the versions of its runs that are in the history, or on their way there. */
  readonly #archived = new Map<string, Map<number, { version: number; isDone: boolean }>>();
  /** Changes with alerts whose write was not answered. It may have been made all the same. */
  readonly #unanswered = new Map<string, Draft>();

  constructor(parts: LedgerParts) {
    this.#parts = parts;
  }

  definitionOf(name: string): Definition | undefined {
    const stored = this.#parts.catalog.jobs.get(name);
    if (stored && !this.#definitions.has(stored))
      this.#definitions.set(stored, { ...stored, schedule: scheduleOf(stored.spec, stored.anchorMs) });
    return stored && this.#definitions.get(stored);
  }

  stateOf(name: string): JobState {
    return this.#parts.mirror.get('job', name) ?? freshState();
  }

  meshSpend(nowMs: number): { day: string; usd: number; unknownRuns: number } {
    const total = { day: dayOf(nowMs), usd: 0, unknownRuns: 0 };
    for (const { value } of this.#parts.mirror.all('job').values()) {
      const spend = value && spendOn(total.day, value);
      total.usd += spend?.usd ?? 0;
      total.unknownRuns += spend?.unknownRuns ?? 0;
    }
    return total;
  }

  world(): World {
    const { mirror, workers, config } = this.#parts;
    const nowMs = Date.now();
    const limitUsd = config().budget.usd_per_day;
    return {
      nowMs,
      halt: mirror.get('halt')?.halt ?? undefined,
      definitionOf: (name) => this.definitionOf(name),
      stateOf: (name) => mirror.get('job', name),
      hasWorkerFor: (spec) => workers.ableToRun(spec).length > 0,
      courierOf: (target, usual) => workers.courierOf(target, usual),
      meshBudget: () => (limitUsd === undefined ? undefined : { usd: this.meshSpend(nowMs).usd, limitUsd }),
    };
  }

  /** Runs `rule` on the job's current state, again if someone else has changed it meanwhile. Returns what the rule does. */
  update<T>(name: string, rule: (draft: Draft) => T): Promise<T> {
    return this.#turns.run(name, () => this.#update(name, rule));
  }

  async #update<T>(name: string, rule: (draft: Draft) => T): Promise<T> {
    const { mirror, catalog } = this.#parts;
    for (let tries = 0; tries < WRITE_TRIES; tries += 1) {
      mirror.requireReadable('job', name);
      mirror.requireReadable('halt');
      const [before, seq, job] = [this.stateOf(name), mirror.seqOf('job', name), this.definitionOf(name)];
      if (!job) catalog.requireWhole();
      // Until its last page, restored jobs have a state but no definition, and would look removed.
      const isRestoring = mirror.get('restore')?.isDone === false && mirror.seqOf('restore') > mirror.seqOf('catalog');
      if (!job && isRestoring) throw new StoreUnavailable('a restore is under way');
      this.#tellIfStored(name, before);
      const beforeText = JSON.stringify(before);
      const draft: Draft = {
        name,
        job,
        state: JSON.parse(beforeText) as JobState,
        world: this.world(),
        ticks: [],
        alerts: [],
      };
      this.#dropArchived(draft);
      settle(draft);
      const answer = rule(draft);
      settle(draft);
      if (JSON.stringify(draft.state) !== beforeText) {
        stampVersions(before, draft.state);
        const isStored = await mirror.put('job', name, draft.state, seq).catch((error: unknown) => {
          if (draft.alerts.length > 0) this.#unanswered.set(name, draft);
          throw error;
        });
        if (!isStored) continue;
        this.#unanswered.delete(name);
        this.#parts.onStored(draft);
      }
      this.#archive(draft);
      return answer;
    }
    throw new StoreUnavailable(`others keep changing ${name}`);
  }

  /** The stored state says that its alerts were raised, so no later rule would raise them. */
  #tellIfStored(name: string, stored: JobState): void {
    const draft = this.#unanswered.get(name);
    if (!draft || stored.version < draft.state.version) return;
    this.#unanswered.delete(name);
    if (isDeepStrictEqual(stored, JSON.parse(JSON.stringify(draft.state)))) this.#parts.onStored(draft);
  }

  #dropArchived({ name, state }: Draft): void {
    const archived = this.#archived.get(name);
    state.runs = state.runs.filter(
      ({ number, version }) => !(archived?.get(number)?.isDone && archived.get(number)?.version === version),
    );
  }

  /** Copies settled runs to the history. They leave the state only afterwards, so a crash in between loses nothing. */
  #archive({ name, state }: Draft): void {
    const known = this.#archived.get(name);
    const settled = state.runs.filter(isSettled);
    if (settled.length === 0) return void this.#archived.delete(name);
    const archived = new Map<number, { version: number; isDone: boolean }>();
    this.#archived.set(name, archived);
    for (const run of settled) {
      const earlier = known?.get(run.number);
      const entry = earlier?.version === run.version ? earlier : { version: run.version, isDone: false };
      archived.set(run.number, entry);
      if (entry === earlier) continue;
      this.#parts.history.saveRun(name, run).then(
        () => (entry.isDone = true),
        // No run has this version, so the next visit tries again.
        () => (entry.version = -1),
      );
    }
  }
}

function stampVersions(before: JobState, after: JobState): void {
  after.version = before.version + 1;
  const old = new Map(before.runs.map((run) => [run.number, JSON.stringify(run)]));
  for (const run of after.runs) if (old.get(run.number) !== JSON.stringify(run)) run.version = after.version;
}
