import { randomUUID } from 'node:crypto';
import type { CallResult, Job, JobChange, Jobs } from '@agent-cpr/calls';
import { scheduleOf } from '@agent-cpr/jobs';
import { MeshError } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { cancelRun } from '../rules/runs.ts';
import { tick } from '../rules/slots.ts';
import { freshState, isOpen } from '../rules/state.ts';
import { runByHand } from '../rules/work.ts';
import type { Edits } from '../store/catalog.ts';
import type { StoredJob } from '../store/kinds.ts';
import { planApply, refuseFaults, restated, startingAt } from './apply-plan.ts';
import { pageOf, requireJob, type Caller, type Handlers } from './handler.ts';
import { findRun } from './reads.ts';
import { requireOwnership } from './rights.ts';
import { jobSummary, nextTimes, runView } from './views.ts';

const CHANGES_SHOWN = 200;
const STAGED_MAX = 200;

export const changeHandlers: Handlers<'apply' | 'stage' | 'remove' | 'pause' | 'resume' | 'run' | 'cancel'> = {
  async apply(core, params, caller) {
    const { sender, reach } = caller;
    const jobs = { ...stagedJobs(core, params.staged ?? [], sender), ...params.jobs };
    const { planned } = await core.catalog.change(async (current) => {
      caller.requireWaiting();
      const plan = planApply(current, {
        jobs,
        onlyNew: params.only_new ?? false,
        prune: params.prune ?? false,
        sender,
        reach,
        nowMs: Date.now(),
        workers: core.workers.all(),
      });
      return { planned: plan, edits: params.dry_run ? new Map() : await accountedFor(core, plan.edits) };
    });
    const { changes, unchanged, warnings, edits } = planned;
    const count = (kind: JobChange['change']): number => changes.filter(({ change }) => change === kind).length;
    return {
      changes: pageOf(
        changes.slice(0, CHANGES_SHOWN).map((change) => ({ ...change, ...timingOf(edits.get(change.name)) })),
      ),
      counts: { added: count('added'), changed: count('changed'), removed: count('removed'), unchanged },
      warnings,
    };
  },

  async stage({ mirror }, { jobs }, { sender }) {
    if (mirror.all('staged').size >= STAGED_MAX)
      throw new MeshError('limit_reached', `${STAGED_MAX} parts are staged already.`, {
        nextStep: 'Try again in ten minutes.',
      });
    const staged = randomUUID();
    await mirror.put('staged', staged, { sender, jobs });
    return { staged };
  },

  async remove(core, { job }, caller) {
    await core.catalog.change(async (current) => {
      caller.requireWaiting();
      ownedJob(core, job, caller);
      const edits: Edits = new Map([[job, undefined]]);
      const needing = [...current].filter(
        ([name, { spec }]) => name !== job && [...(spec.after ?? []), ...(spec.context_from ?? [])].includes(job),
      );
      refuseFaults(needing.map(([name]) => `${name} depends on ${job}. Remove or change it first.`));
      return { edits: await accountedFor(core, edits) };
    });
    await core.ledger.update(job, () => undefined);
    return { job };
  },

  pause: (core, { job }, caller) => setPaused(core, job, true, caller),
  resume: (core, { job, due }, caller) => setPaused(core, job, undefined, caller, due),

  async run(core, { job, id }, caller) {
    ownedJob(core, job, caller);
    const number = await core.ledger.update(job, (draft) => {
      caller.requireWaiting();
      return runByHand(draft, caller.sender, id);
    });
    return runView(job, await findRun(core, job, (run) => run.number === number, 'that run'));
  },

  async cancel(core, { job, run: id }, caller) {
    ownedJob(core, job, caller);
    const runs = await core.ledger.update(job, (draft) => {
      caller.requireWaiting();
      const chosen = draft.state.runs.filter((run) => isOpen(run) && run.id === (id ?? run.id));
      for (const run of chosen) cancelRun(draft, run, `${caller.sender} cancelled it.`);
      return chosen;
    });
    if (id !== undefined && runs.length === 0)
      throw new MeshError('not_found', `${id} is neither waiting nor running.`, { nextStep: `cpr cron runs ${job}` });
    return { runs: runs.map((run) => runView(job, run)) };
  },
};

function ownedJob(core: Core, name: string, { reach, sender }: Caller): StoredJob {
  const job = requireJob(core, name);
  requireOwnership(reach, sender, name, job);
  return job;
}

function stagedJobs({ mirror }: Core, ids: string[], sender: string): Jobs {
  const parts = ids.map((id) => {
    const part = mirror.get('staged', id);
    if (part?.sender !== sender)
      throw new MeshError('not_found', 'A staged part has expired. Nothing was changed.', {
        nextStep: 'Apply the jobs again.',
      });
    return Object.entries(part.jobs);
  });
  return Object.fromEntries(parts.flat());
}

/** Slots that are due under a job's old schedule get their outcome before the schedule goes. */
async function accountedFor({ ledger, catalog }: Core, edits: Edits): Promise<Edits> {
  for (const name of edits.keys()) if (catalog.jobs.has(name)) await ledger.update(name, tick).catch(() => undefined);
  return edits;
}

async function setPaused(
  core: Core,
  name: string,
  paused: Job['paused'],
  caller: Caller,
  due?: string,
): Promise<CallResult<'pause'>> {
  await core.catalog.change(async () => {
    caller.requireWaiting();
    const old = ownedJob(core, name, caller);
    const { paused: wasPaused, ...spec } = old.spec;
    const stated = restated(old, paused ? { ...spec, paused } : spec, {
      sender: caller.sender,
      nowMs: Date.now(),
      isRescheduled: false,
    });
    const job = wasPaused && due ? startingAt(stated, Date.parse(due)) : stated;
    // Resuming a job that is not paused still ends its backoff.
    return { edits: await accountedFor(core, new Map(paused && wasPaused ? [] : [[name, job]])) };
  });
  return jobSummary(core, name, core.ledger.world());
}

function timingOf(job: StoredJob | undefined): Pick<JobChange, 'in_words' | 'next_times'> {
  const schedule = job && scheduleOf(job.spec, job.anchorMs);
  return schedule
    ? { in_words: schedule.inWords, next_times: nextTimes({ ...job, schedule }, freshState(), Date.now()) }
    : {};
}
