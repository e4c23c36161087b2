import { formatDuration } from '@agent-cpr/protocol';
import { addRun, endRun } from './runs.ts';
import type { Draft, Run } from './state.ts';
import { tellOnce } from './streak.ts';

/** A shorter gap is a failover or a restart, and is only recorded. */
const WORTH_AN_ALERT_MS = 60_000;

export interface SlotRange {
  firstMs: number;
  lastMs: number;
  count: number;
}

/** Records missed slots. While one outage lasts, they join one range. */
export function recordMissed(draft: Draft, { firstMs, lastMs, count }: SlotRange, reason: string): void {
  const { state } = draft;
  const { gap } = state;
  let run: Run;
  if (gap?.number === state.nextNumber - 1 && gap.reason === reason) {
    run = { ...gap, untilMs: lastMs, slots: (gap.slots ?? 1) + count };
    state.runs = [...state.runs.filter(({ number }) => number !== gap.number), run];
  } else run = Object.assign(addRun(draft, firstMs), count > 1 && { untilMs: lastMs, slots: count });
  endRun(draft, run, 'missed', reason);
  state.gap = { ...run };
  const forMs = draft.world.nowMs - run.slotMs;
  if (forMs >= WORTH_AN_ALERT_MS)
    tellOnce(
      draft,
      run,
      `Job ${draft.name} has missed a slot`,
      `${reason} The first was due ${formatDuration(forMs)} ago.`,
    );
}

/** Gives up on a run that no worker has claimed. */
export function missUnclaimed(draft: Draft, run: Run): void {
  const { state, job, world } = draft;
  const worker = job?.spec.host ? `Worker ${job.spec.host}` : 'A worker';
  const reason =
    job && world.hasWorkerFor(job.spec)
      ? `${worker} was up, but did not claim it in time.`
      : `No worker came${job?.spec.host ? `: ${job.spec.host} is not connected` : ' that could run it'}.`;
  if (run.number === state.nextNumber - 1 && run.by === undefined) {
    // It hands its number back, so that it can join the range before it.
    state.runs = state.runs.filter((other) => other !== run);
    state.nextNumber -= 1;
    return recordMissed(draft, { firstMs: run.slotMs, lastMs: run.slotMs, count: 1 }, reason);
  }
  endRun(draft, run, 'missed', reason);
  if (world.nowMs - run.slotMs >= WORTH_AN_ALERT_MS)
    tellOnce(draft, run, `Job ${draft.name} has missed a slot`, reason);
}
