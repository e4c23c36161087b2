import { haltReason, JOB_LIMITS } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { expireDeliveries } from './deliveries.ts';
import { missUnclaimed } from './missed.ts';
import { checkUpstream } from './pipeline.ts';
import { addRun, cancelRun, endRun, RETRY_WAIT_MS_MAX } from './runs.ts';
import { spendLimit, tellOfLimit } from './spend.ts';
import { isOpen, isPending, isRunning, runInHand, type Draft, type JobState, type Run } from './state.ts';
import { beginSession } from './team/sessions.ts';
import { supervise } from './team/supervise.ts';

const UNCLAIMED_MAX_MS = 3_600_000;
const REQUESTS_KEPT = 8;

/** The run that may be claimed now. One job's runs never overlap. */
export function readyRun({ runs }: JobState, nowMs: number): Run | undefined {
  const next = runs.some(isRunning) ? undefined : runs.find((run) => isPending(run) && !run.upstream);
  const waitMs = (next?.notBeforeMs ?? 0) - nowMs;
  return waitMs <= 0 || waitMs > RETRY_WAIT_MS_MAX ? next : undefined;
}

/** Brings the runs in line with the world. It is applied around every other rule, and changes nothing the second time. */
export function settle(draft: Draft): void {
  const { job, state, world } = draft;
  const stopReason = job ? world.halt && haltReason(world.halt) : 'The job was removed.';
  for (const run of state.runs.filter(isOpen)) {
    if (stopReason) cancelRun(draft, run, stopReason);
    else if (isPending(run)) checkUpstream(draft, run);
  }
  for (let run = readyRun(state, world.nowMs); run; run = readyRun(state, world.nowMs)) {
    const limit = spendLimit(draft);
    const isForgotten = world.nowMs - run.waitingSinceMs > UNCLAIMED_MAX_MS;
    if (!limit && !isForgotten) break;
    if (limit) tellOfLimit(draft, limit);
    if (run.attempts > 0)
      endRun(draft, run, 'failed', `${run.reason ?? ''} ${limit?.reason ?? 'No worker came to try it again.'}`);
    else if (limit) endRun(draft, run, 'skipped', limit.reason);
    else missUnclaimed(draft, run);
  }
  supervise(draft);
  expireDeliveries(draft);
}

export function claim(draft: Draft, worker: string, token: string): Run | undefined {
  const { job, state, world } = draft;
  const again = runInHand(state, worker, token);
  if (again || !job) return again;
  const run = readyRun(state, world.nowMs);
  // A token that has run before is a claim that was delayed on its way.
  if (!run || (job.spec.host ?? worker) !== worker || state.runs.some((other) => other.token === token))
    return undefined;
  if (run.attempts === 0 && run.by === undefined)
    state.started = {
      anchorMs: job.anchorMs,
      count: (state.started.anchorMs === job.anchorMs ? state.started.count : 0) + 1,
    };
  if (job.spec.team) beginSession(draft, run, job.spec.team);
  return Object.assign(run, {
    outcome: 'running',
    worker,
    token,
    attempts: run.attempts + 1,
    startedMs: world.nowMs,
    reason: undefined,
    failure: undefined,
    notBeforeMs: undefined,
  });
}

/** Returns the run's number. It waits for a run in progress, but not for `after`, a pause or a backoff. */
export function runByHand(draft: Draft, by: string, requestId: string | undefined): number {
  const { state, world, name } = draft;
  const earlier = state.requests.find(({ id }) => id === requestId);
  if (earlier) return earlier.number;
  if (world.halt) throw new MeshError('failed', haltReason(world.halt), { nextStep: 'cpr resume' });
  if (state.runs.filter(isOpen).length >= JOB_LIMITS.queuedRuns)
    throw new MeshError('limit_reached', `${JOB_LIMITS.queuedRuns} runs of ${name} are queued already.`, {
      nextStep: `cpr cron cancel ${name}`,
    });
  const run = addRun(draft, world.nowMs);
  Object.assign(run, { by, id: `${run.id}-${run.number}` });
  if (requestId !== undefined)
    state.requests = [...state.requests, { id: requestId, number: run.number }].slice(-REQUESTS_KEPT);
  return run.number;
}
