import type { RunResult } from '@agent-cpr/calls';
import { formatDuration } from '@agent-cpr/protocol';
import { planDeliveries } from './deliveries.ts';
import { endRun, retryWaitMs } from './runs.ts';
import { addSpend } from './spend.ts';
import { isRunning, type Draft, type Run } from './state.ts';
import { noteFailure, noteSuccess, tellOnce } from './streak.ts';
import { endSession, presumeSessionLost } from './team/sessions.ts';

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
  if (result.ran_before) tellOnce(draft, run, `The store has lost runs of job ${name}`, result.reason ?? '');
  if (run.teamOrder) return finishSession(draft, run, result);
  if (result.ran_before) return endRun(draft, run, 'lost', result.reason, endedMs);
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
    const waitMs = retryWaitMs(run.attempts);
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
  } else if (outcome !== 'cancelled' && !wasLost && !result.ran_before) noteFailure(draft, run);
  endRun(draft, run, outcome, (outcome === 'cancelled' ? run.stop : undefined) ?? reason, endedMs);
  endSession(draft, run, result);
}

export function endingWords({ outcome }: Run): string {
  return outcome === 'timeout' ? 'timed out' : outcome === 'lost' ? 'was lost' : 'failed';
}

export const failedWords = (run: Run): string => `${endingWords(run)} on ${run.worker ?? ''}`;

/** It is not tried again, since it may still be running. */
export function markLost(draft: Draft, run: Run, silentMs: number): void {
  const reason = `Worker ${run.worker ?? ''} has not vouched for it for ${formatDuration(silentMs)}. Whether it finished is not known.`;
  run.isPresumedLost = true;
  endRun(draft, run, 'lost', reason);
  noteFailure(draft, run);
  if (run.teamOrder) presumeSessionLost(draft, run);
  else tellOnce(draft, run, `Job ${draft.name} ${failedWords(run)}`, reason);
}
