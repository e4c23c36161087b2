import { haltReason, JOB_DEFAULTS, JOB_LIMITS } from '@agent-cpr/calls';
import { DAY_MS } from '../time.ts';
import { missUnclaimed, recordMissed } from './missed.ts';
import { addRun, cancelRun, endRun } from './runs.ts';
import { isOpen, isPending, isRunning, type Definition, type Draft, type JobState, type Run } from './state.ts';
import { backoffReason } from './streak.ts';
import { countTick } from './team/rotation.ts';
import { rotationOf } from './team/sessions.ts';

/** Even without catching up, a slot outlasts a failover. */
const ON_TIME_MAX_MS = 30_000;

/** How many more slots `repeat` lets start, counting those that wait. */
export function slotsLeft({ spec, anchorMs }: Definition, { started, runs }: JobState): number {
  if (!spec.repeat) return Infinity;
  const waiting = runs.filter((run) => isPending(run) && run.attempts === 0 && run.by === undefined).length;
  return spec.repeat - (started.anchorMs === anchorMs ? started.count : 0) - waiting;
}

/** Slots up to this time are accounted for. A mark far ahead was left by a clock that has since been put right. */
export function markOf(job: Definition, state: JobState, nowMs: number): number {
  const markMs = Math.max(state.lastSlotMs, job.activeFromMs);
  return markMs > nowMs + DAY_MS ? nowMs : markMs;
}

export function nextSlotMs(job: Definition | undefined, state: JobState, nowMs: number): number | undefined {
  if (!job || job.spec.paused || slotsLeft(job, state) <= 0) return undefined;
  return job.schedule?.next(markOf(job, state, nowMs));
}

/** Accounts for every slot that has come due: each becomes a run, or part of a missed range. */
export function tick(draft: Draft): void {
  const {
    job,
    state,
    world: { nowMs },
  } = draft;
  if (!job?.schedule) return;
  if (state.lastSlotMs > nowMs + DAY_MS) state.lastSlotMs = nowMs;
  if ((nextSlotMs(job, state, nowMs) ?? Infinity) > nowMs) return;

  const catchUp = job.spec.catch_up ?? JOB_DEFAULTS.catch_up;
  const wanted = catchUp === 'all' ? Math.min(JOB_LIMITS.queuedRuns, slotsLeft(job, state)) : 1;
  const { first = nowMs, latest, count } = job.schedule.between(markOf(job, state, nowMs), nowMs, wanted + 1);
  const lastMs = latest.at(-1) ?? first;
  const halfPeriodMs = ((job.schedule.next(lastMs) ?? Infinity) - lastMs) / 2;
  const latenessMaxMs = catchUp === 'skip' ? Math.min(ON_TIME_MAX_MS, Math.max(halfPeriodMs, 1000)) : DAY_MS;
  const toRun = latest.slice(-wanted).filter((slotMs) => nowMs - slotMs <= latenessMaxMs);

  if (catchUp !== 'all') giveUpUnclaimed(draft, job);
  if (count > toRun.length)
    recordMissed(
      draft,
      { firstMs: first, lastMs: latest.at(-1 - toRun.length) ?? first, count: count - toRun.length },
      'No orchestrator was ticking when it came due.',
    );
  for (const slotMs of toRun) admit(draft, slotMs, catchUp === 'all' && toRun.length > 1);
  state.lastSlotMs = lastMs;
}

/** With no worker in sight, only the latest slot is worth running. */
export function giveUpUnclaimed(draft: Draft, { spec }: Definition): void {
  const { state, world } = draft;
  if (state.runs.some(isRunning) || (spec.overlap === 'queue' && world.hasWorkerFor(spec))) return;
  const isUnclaimed = (run: Run): boolean =>
    isPending(run) && run.attempts === 0 && !run.upstream && run.by === undefined;
  for (const run of state.runs.filter(isUnclaimed)) missUnclaimed(draft, run);
}

/** Makes a run of one slot, as the halt, the backoff and `overlap` allow. */
export function admit(draft: Draft, slotMs: number, isBacklog: boolean): void {
  const { job, state, world } = draft;
  const overlap = job?.spec.overlap ?? JOB_DEFAULTS.overlap;
  const earlier = state.runs.filter(isOpen);
  const queues = isBacklog || overlap === 'queue' || (job?.spec.catch_up === 'all' && !earlier.some(isRunning));
  const run = addRun(draft, slotMs);
  draft.ticks.push(run);
  if (job?.spec.team && !world.halt) countTick(rotationOf(state), earlier.some(isRunning));

  const reason = (world.halt && haltReason(world.halt)) ?? backoffReason(draft);
  if (reason) return endRun(draft, run, 'skipped', reason);
  if (queues && earlier.length >= JOB_LIMITS.queuedRuns)
    return endRun(draft, run, 'skipped', `${JOB_LIMITS.queuedRuns} runs were queued already.`);
  if (!queues && overlap === 'skip' && earlier.length > 0)
    return endRun(
      draft,
      run,
      'skipped',
      `The run before it was still ${earlier.some(isRunning) ? 'going' : 'waiting'}.`,
    );
  if (!queues) for (const other of earlier) cancelRun(draft, other, 'The next slot replaced it.');
  if (job?.spec.after?.length) run.upstream = {};
}
