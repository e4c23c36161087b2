import { JOB_LIMITS, type RunResult } from '@agent-cpr/calls';
import { formatDuration, MeshError } from '@agent-cpr/protocol';
import { expireDeliveries, planDeliveries } from './deliveries.ts';
import { missUnclaimed } from './missed.ts';
import { checkUpstream } from './pipeline.ts';
import { addRun, cancelRun, endRun } from './runs.ts';
import { addSpend, spendLimit, tellOfLimit } from './spend.ts';
import { isOpen, isPending, isRunning, type Draft, type JobState, type Run } from './state.ts';
import { noteFailure, noteSuccess, tellOnce } from './streak.ts';
import { beginSession, endSession, presumeSessionLost } from './team/sessions.ts';
import { supervise } from './team/supervise.ts';

const UNCLAIMED_MAX_MS = 3_600_000;
const RETRY_MAX_MS = 300_000;
const REQUESTS_KEPT = 8;

/** The run that may be claimed now. One job's runs never overlap. */
export function readyRun({ runs }: JobState, nowMs: number): Run | undefined {
  const next = runs.some(isRunning) ? undefined : runs.find((run) => isPending(run) && !run.upstream);
  const waitMs = (next?.notBeforeMs ?? 0) - nowMs;
  return waitMs <= 0 || waitMs > RETRY_MAX_MS ? next : undefined;
}

/** Brings the runs in line with the world. It is applied around every other rule, and changes nothing the second time. */
export function settle(draft: Draft): void {
  const { job, state, world } = draft;
  const stopReason = job ? world.halt && `The mesh was halted by ${world.halt.by}.` : 'The job was removed.';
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
  const again = state.runs.find((run) => isRunning(run) && run.worker === worker && run.token === token);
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

/** Whether this result is the one that the run is waiting for. A run counted as lost still is, once. */
export function awaitsResult(run: Run, worker: string, token: string): boolean {
  return run.worker === worker && run.token === token && (isRunning(run) || run.isPresumedLost === true);
}

export function finish(draft: Draft, run: Run, result: RunResult): void {
  const { job, state, world, name } = draft;
  const wasLost = run.outcome === 'lost';
  const endedMs = Date.parse(result.ended_at);
  addSpend(draft, result.cost_usd);
  Object.assign(run, {
    startedMs: result.started_at === undefined ? run.startedMs : Date.parse(result.started_at),
    exitCode: result.exit_code,
    isPresumedLost: undefined,
    failure: result.failure,
    costUsd: run.costUsd === null || result.cost_usd === null ? null : (run.costUsd ?? 0) + result.cost_usd,
    tokens: result.tokens
      ? {
          input: (run.tokens?.input ?? 0) + result.tokens.input,
          output: (run.tokens?.output ?? 0) + result.tokens.output,
        }
      : run.tokens,
    hasOutput: result.output !== '',
    quiet: result.outcome === 'ok' && result.quiet,
  });
  if (run.teamOrder) return finishSession(draft, run, result);
  if (result.outcome === 'cancelled') return endRun(draft, run, 'cancelled', run.stop ?? result.reason, endedMs);
  if (result.outcome === 'ok') {
    if (run.hasOutput && run.number >= (state.lastOutput?.number ?? 0))
      state.lastOutput = { number: run.number, endedMs };
    if (!result.quiet) planDeliveries(draft, run, result.all ?? []);
    noteSuccess(draft, run);
    return endRun(draft, run, 'ok', result.reason, endedMs);
  }

  const reason = result.reason ?? 'The worker gave no reason.';
  const isHopeless = result.failure === 'auth' || result.failure === 'setup';
  if (!wasLost && !isHopeless && !run.stop && run.attempts <= (job?.spec.retries ?? 0)) {
    const waitMs = Math.min(500 * 2 ** run.attempts, RETRY_MAX_MS);
    Object.assign(run, {
      outcome: 'pending',
      reason: `Attempt ${run.attempts} ended as ${result.outcome}: ${reason}`,
      notBeforeMs: world.nowMs + waitMs,
      waitingSinceMs: world.nowMs,
    });
    return;
  }
  run.outcome = result.outcome;
  if (!wasLost) noteFailure(draft, run);
  if (tellOnce(draft, run, `Job ${name} ${failedWords(run)}`, reason, { isDelivered: true }))
    planDeliveries(draft, run, result.all ?? []);
  endRun(draft, run, result.outcome, reason, endedMs);
}

/** A session is never retried, and is reported however it ended. Its concerns take the place of a failure's alert. */
function finishSession(draft: Draft, run: Run, result: RunResult): void {
  const { outcome, reason, ended_at } = result;
  const wasLost = run.outcome === 'lost';
  const endedMs = Date.parse(ended_at);
  if (outcome === 'ok') {
    if (run.hasOutput) draft.state.lastOutput = { number: run.number, endedMs };
    noteSuccess(draft, run);
  } else if (outcome !== 'cancelled' && !wasLost) noteFailure(draft, run);
  endRun(draft, run, outcome, (outcome === 'cancelled' ? run.stop : undefined) ?? reason, endedMs);
  endSession(draft, run, result);
}

export function failedWords({ outcome, worker = '' }: Run): string {
  return `${outcome === 'timeout' ? 'timed out' : outcome === 'lost' ? 'was lost' : 'failed'} on ${worker}`;
}

/** It is not tried again, since it may still be running. */
export function markLost(draft: Draft, run: Run, silentMs: number): void {
  const reason = `Worker ${run.worker ?? ''} has not vouched for it for ${formatDuration(silentMs)}. Whether it finished is not known.`;
  run.isPresumedLost = true;
  endRun(draft, run, 'lost', reason);
  noteFailure(draft, run);
  if (run.teamOrder) presumeSessionLost(draft, run);
  else tellOnce(draft, run, `Job ${draft.name} ${failedWords(run)}`, reason);
}

/** Returns the run's number. It waits for a run in progress, but not for `after`, a pause or a backoff. */
export function runByHand(draft: Draft, by: string, requestId: string | undefined): number {
  const { state, world, name } = draft;
  const earlier = state.requests.find(({ id }) => id === requestId);
  if (earlier) return earlier.number;
  if (world.halt) throw new MeshError('failed', `The mesh was halted by ${world.halt.by}.`, { nextStep: 'cpr resume' });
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
