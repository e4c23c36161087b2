import type { RunOutcome } from '@agent-cpr/calls';
import { isoOf } from '../time.ts';
import { isOpen, type Draft, type Run } from './state.ts';

const RECENT_KEPT = 8;

export const RETRY_WAIT_MS_MAX = 300_000;

/** Before the next attempt at a run or a delivery. */
export const retryWaitMs = (attempts: number): number => Math.min(500 * 2 ** attempts, RETRY_WAIT_MS_MAX);

export function runIdOf(job: string, slotMs: number): string {
  return `${job}.${isoOf(slotMs).replace(/\W/g, '')}`;
}

export function addRun({ name, state, world }: Draft, slotMs: number): Run {
  const run: Run = {
    number: state.nextNumber++,
    version: 0,
    id: runIdOf(name, slotMs),
    slotMs,
    outcome: 'pending',
    waitingSinceMs: world.nowMs,
    attempts: 0,
    deliveries: [],
  };
  state.runs.push(run);
  return run;
}

export function endRun(
  draft: Draft,
  run: Run,
  outcome: RunOutcome,
  reason: string | undefined,
  endedMs: number = draft.world.nowMs,
): void {
  Object.assign(run, { outcome, reason, endedMs, upstream: undefined, notBeforeMs: undefined, stop: undefined });
  noteEnded(draft, run);
}

/** Keeps the short record of an ended run in step with it. */
export function noteEnded({ state }: Draft, run: Run): void {
  if (isOpen(run)) return;
  const { number, id, outcome, startedMs, endedMs = 0 } = run;
  if (outcome === 'ok') state.lastOkMs = Math.max(state.lastOkMs ?? 0, endedMs);
  const delivery = (['failed', 'pending', 'delivered'] as const).find((worst) =>
    run.deliveries.some(({ status }) => status === worst),
  );
  const ended = { number, id, slotMs: run.untilMs ?? run.slotMs, startedMs, endedMs, outcome, delivery };
  const index = state.recent.findIndex((other) => other.number === number);
  // A change to the deliveries of an old run does not make it recent again.
  if (index >= 0) state.recent[index] = ended;
  else if (state.recent.length < RECENT_KEPT || endedMs >= (state.recent[0]?.endedMs ?? 0))
    state.recent = [...state.recent, ended].slice(-RECENT_KEPT);
}

/** Ends a run that waits, or asks the worker to stop one that runs. */
export function cancelRun(draft: Draft, run: Run, reason: string): void {
  if (run.outcome === 'pending') endRun(draft, run, 'cancelled', reason);
  else if (run.outcome === 'running') run.stop ??= reason;
}
