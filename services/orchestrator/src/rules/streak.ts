import { formatDuration } from '@agent-cpr/protocol';
import type { Draft, Run } from './state.ts';

const FAILURES_BEFORE_BACKOFF = 5;
const BACKOFF_MAX_MS = 3_600_000;

/** Tells a person, unless they have been told since the job last succeeded. Returns whether it did. */
export function tellOnce(draft: Draft, run: Run, title: string, text: string, { isDelivered = false } = {}): boolean {
  const { state, name, job } = draft;
  if (state.streak.isTold) return false;
  state.streak.isTold = true;
  const targets = job?.spec.deliver ?? [];
  draft.alerts.push({
    id: `${run.id}-${run.outcome}`,
    title,
    text: `${text}\nNo more alerts follow until it succeeds.\nNext: cpr cron runs ${name}`,
    severity: 'critical',
    ...(isDelivered ? { except: targets } : { also: targets }),
  });
  return true;
}

export function noteFailure({ state: { streak }, job, world }: Draft, run: Run): void {
  streak.failures += 1;
  // An expired login is no blip: trying again soon only burns slots.
  if (run.failure !== 'auth' && streak.failures < FAILURES_BEFORE_BACKOFF) return;
  const periodMs = (job?.schedule?.next(run.slotMs) ?? run.slotMs + 60_000) - run.slotMs;
  const waitMs = run.failure === 'auth' ? Infinity : periodMs * 2 ** (streak.failures - FAILURES_BEFORE_BACKOFF + 1);
  Object.assign(streak, { holdUntilMs: world.nowMs + Math.min(waitMs, BACKOFF_MAX_MS), jobUpdatedMs: job?.updatedMs });
}

export function noteSuccess(draft: Draft, run: Run): void {
  const { failures, isTold } = draft.state.streak;
  draft.state.streak = { failures: 0, isTold: false };
  if (!isTold) return;
  const text =
    failures > 0
      ? `It had failed ${failures === 1 ? 'once' : `${failures} times in a row`}.`
      : 'Its slots start again.';
  draft.alerts.push({ id: `${run.id}-ok`, title: `Job ${draft.name} works again`, text, severity: 'resolved' });
}

/** Why slots are skipped for now, if they are. A change to the job ends the wait. */
export function backoffReason({
  state: { streak },
  job,
  world,
}: Pick<Draft, 'state' | 'job' | 'world'>): string | undefined {
  const leftMs = (streak.holdUntilMs ?? 0) - world.nowMs;
  if (leftMs <= 0 || leftMs > BACKOFF_MAX_MS || streak.jobUpdatedMs !== job?.updatedMs) return undefined;
  return `It is backing off for another ${formatDuration(leftMs)}, after ${streak.failures === 1 ? 'a refused login' : `${streak.failures} failures in a row`}.`;
}
