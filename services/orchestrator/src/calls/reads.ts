import { JOB_LIMITS } from '@agent-cpr/calls';
import { dayOf, MeshError } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { spendOn } from '../rules/spend.ts';
import { isOpen, type Run } from '../rules/state.ts';
import { isoOf } from '../time.ts';
import { jobFindings } from './findings.ts';
import { pageOf, requireJob, type Handlers } from './handler.ts';
import { cronStatus } from './status.ts';
import { jobSummary, nextTimes, runView } from './views.ts';

export const RUNS_READ_AT_ONCE = 50;
/** Each summary works out a next slot, and the leader has ticking to do meanwhile. */
export const JOBS_PER_PAGE = 500;

export const readHandlers: Handlers<'list' | 'export' | 'show' | 'runs' | 'output' | 'status' | 'events'> = {
  list(core, { after }) {
    const world = core.ledger.world();
    const names = namesAfter(core, after);
    const jobs = pageOf(names.slice(0, JOBS_PER_PAGE).map((name) => jobSummary(core, name, world)));
    return { jobs, next: jobs.length < names.length ? (jobs.at(-1)?.name ?? null) : null };
  },

  export(core, { after }) {
    const names = namesAfter(core, after);
    const jobs = pageOf(names.map((name) => [name, requireJob(core, name).spec] as const));
    return { jobs: Object.fromEntries(jobs), next: jobs.length < names.length ? (jobs.at(-1)?.[0] ?? null) : null };
  },

  show(core, { job: name }) {
    const { spec, updatedMs, updatedBy } = requireJob(core, name);
    const [world, job, state] = [core.ledger.world(), core.ledger.definitionOf(name), core.ledger.stateOf(name)];
    const { day, usd, unknownRuns } = spendOn(dayOf(world.nowMs), state);
    return {
      ...jobSummary(core, name, world),
      spec,
      in_words: job?.schedule?.inWords ?? `after each success of ${spec.after?.join(' or ') ?? 'no job'}`,
      next_times: job && !spec.paused ? nextTimes(job, state, world.nowMs) : [],
      updated_at: isoOf(updatedMs),
      updated_by: updatedBy,
      spend: { day, usd, unknown_runs: unknownRuns, limit_usd: spec.budget?.usd_per_day ?? null },
      findings: jobFindings(core, name, world),
    };
  },

  async runs(core, { job, run: id, limit, after }) {
    if (id !== undefined) return { runs: [runView(job, await findRun(core, job, (run) => run.id === id, id))] };
    const runs: Run[] = [];
    let hasBegun = after === undefined;
    for await (const run of newestFirst(core, job, Math.min(limit, RUNS_READ_AT_ONCE))) {
      if (hasBegun && runs.push(run) >= limit) break;
      hasBegun ||= run.id === after;
    }
    const page = pageOf(runs.map((run) => runView(job, run)));
    return { runs: page, next: page.length < runs.length ? page.at(-1)?.run : undefined };
  },

  async output(core, { job, run: id }) {
    const run = await findRun(
      core,
      job,
      (one) => (id === undefined ? one.attempts > 0 : one.id === id),
      id ?? 'that has started',
    );
    const output = isOpen(run) ? undefined : run.hasOutput ? await core.history.output(job, run.number) : '';
    return { run: runView(job, run), output: output ?? null };
  },

  status: cronStatus,
  async events({ history }, { limit, before }) {
    const { found, isFirst } = await history.eventsBefore(before, limit);
    const page = pageOf(found.reverse()).reverse();
    const isLast = isFirst && page.length === found.length;
    return { events: page.map(({ event }) => event), next: isLast ? undefined : page[0]?.seq };
  },
};

function namesAfter({ catalog }: Core, after: string = ''): string[] {
  return [...catalog.jobs.keys()].filter((name) => name > after).sort();
}

/** A removed job's history can still be read. */
export async function* newestFirst(core: Core, job: string, batchSize: number): AsyncGenerator<Run> {
  if (!core.mirror.get('job', job)) requireJob(core, job);
  const { runs, nextNumber } = core.ledger.stateOf(job);
  const oldest = Math.max(0, nextNumber - JOB_LIMITS.runsKept);
  for (let top = nextNumber - 1; top >= oldest; top -= batchSize) {
    const numbers = Array.from({ length: Math.min(batchSize, top - oldest + 1) }, (_, index) => top - index);
    const batch = await Promise.all(
      numbers.map(async (number) => runs.find((run) => run.number === number) ?? core.history.run(job, number)),
    );
    yield* batch.filter((run) => run !== undefined);
  }
  // One that has run while a thousand slots were skipped.
  yield* runs.filter(({ number }) => number < oldest).reverse();
}

export async function findRun(core: Core, job: string, isWanted: (run: Run) => boolean, what: string): Promise<Run> {
  const FIRST_FEW = 8;
  for await (const run of newestFirst(core, job, FIRST_FEW)) if (isWanted(run)) return run;
  throw new MeshError('not_found', `${job} has no run ${what}.`, { nextStep: `cpr cron runs ${job}` });
}
