import type { JobSummary, RunView } from '@agent-cpr/calls';
import type { Core } from '../core.ts';
import { markOf, nextSlotMs, slotsLeft } from '../rules/slots.ts';
import { isOpen, isRunning, type Definition, type JobState, type Run, type World } from '../rules/state.ts';
import { backoffReason } from '../rules/streak.ts';
import { isoOf, isoOrNull } from '../time.ts';

const NEXT_TIMES_SHOWN = 3;
const OPEN_RUNS_SHOWN = 2;

export function runView(job: string, run: Run): RunView {
  const spentNothing = run.attempts === 0 && !isOpen(run);
  return {
    run: run.id,
    job,
    slot: isoOf(run.slotMs),
    until: isoOrNull(run.untilMs) ?? undefined,
    slots: run.slots,
    by: run.by,
    outcome: run.outcome,
    reason: run.reason ?? run.stop ?? null,
    failure: run.failure ?? null,
    worker: run.worker ?? null,
    attempts: run.attempts,
    started_at: isoOrNull(run.startedMs),
    ended_at: isoOrNull(run.endedMs),
    exit_code: run.exitCode ?? null,
    cost_usd: spentNothing ? 0 : run.isPresumedLost ? null : (run.costUsd ?? null),
    tokens: run.tokens ?? null,
    quiet: run.quiet ?? false,
    delivery: run.deliveries.map(({ target, status, attempts, reason }) => ({ target, status, attempts, reason })),
  };
}

export function nextTimes(job: Definition, state: JobState, nowMs: number): string[] {
  const times: string[] = [];
  let afterMs = Math.max(markOf(job, state, nowMs), nowMs);
  while (times.length < Math.min(NEXT_TIMES_SHOWN, slotsLeft(job, state))) {
    const slotMs = job.schedule?.next(afterMs);
    if (slotMs === undefined) break;
    times.push(isoOf((afterMs = slotMs)));
  }
  return times;
}

export function jobSummary({ ledger, catalog }: Core, name: string, world: World): JobSummary {
  const { spec = {}, owner = '' } = catalog.jobs.get(name) ?? {};
  const [job, state] = [ledger.definitionOf(name), ledger.stateOf(name)];
  const nextMs = nextSlotMs(job, state, world.nowMs);
  const last = state.recent.at(-1);
  return {
    name,
    state: spec.paused ? 'paused' : activityOf(job, state, world, nextMs),
    schedule: spec.schedule ?? null,
    timezone: spec.timezone ?? null,
    after: spec.after ?? [],
    host: spec.host ?? null,
    owner,
    next_at: isoOrNull(nextMs),
    last: last
      ? { run: last.id, slot: isoOf(last.slotMs), outcome: last.outcome, delivery: last.delivery ?? null }
      : null,
    recent: [...state.recent, ...state.runs.filter(isOpen).slice(0, OPEN_RUNS_SHOWN)].map((run) => ({
      run: run.id,
      slot: isoOf(run.slotMs),
      outcome: run.outcome,
      started_at: isoOrNull(run.startedMs),
      ended_at: isoOrNull(run.endedMs),
      delivery: ('delivery' in run ? run.delivery : undefined) ?? null,
    })),
    last_ok_at: isoOrNull(state.lastOkMs ?? state.recent.findLast(({ outcome }) => outcome === 'ok')?.endedMs),
  };
}

function activityOf(
  job: Definition | undefined,
  state: JobState,
  world: World,
  nextMs: number | undefined,
): JobSummary['state'] {
  if (state.runs.some(isRunning)) return 'running';
  const hasRunOut = job !== undefined && (job.schedule ? nextMs === undefined : slotsLeft(job, state) <= 0);
  if (hasRunOut && !state.runs.some(isOpen)) return 'done';
  return backoffReason({ job, state, world }) ? 'backing_off' : 'scheduled';
}
