import { JOB_DEFAULTS } from '@agent-cpr/calls';
import { formatDuration, parseDuration } from '@agent-cpr/protocol';
import { isoOf } from '../time.ts';
import { endRun } from './runs.ts';
import { admit, giveUpUnclaimed, nextSlotMs, slotsLeft } from './slots.ts';
import { freshState, isOpen, type Definition, type Draft, type JobState, type Run, type World } from './state.ts';

type Verdict = { kind: 'wait' } | { kind: 'pass'; slotMs: number } | { kind: 'skip'; reason: string };

/** The upstream successes that a job without a schedule has not yet made a run of. */
function dueTriggers(job: Definition, state: JobState, world: World): number[] {
  if (job.schedule || job.spec.paused) return [];
  const successes = (job.spec.after ?? [])
    .flatMap((name) => world.stateOf(name)?.recent ?? [])
    .filter(({ outcome, endedMs }) => outcome === 'ok' && endedMs > job.activeFromMs);
  return [...new Set(successes.map(({ slotMs }) => slotMs))]
    .filter((slotMs) => slotMs > state.lastSlotMs)
    .sort((a, b) => a - b);
}

/** A job without a schedule runs on each upstream success, and takes that run's slot. */
export function trigger(draft: Draft): void {
  const { job, state, world } = draft;
  for (const slotMs of job ? dueTriggers(job, state, world) : []) {
    if (!job || slotsLeft(job, state) <= 0) return;
    if (job.spec.catch_up !== 'all' && !world.hasWorkerFor(job.spec)) giveUpUnclaimed(draft, job);
    admit(draft, slotMs, false);
    state.lastSlotMs = slotMs;
  }
}

/** Whether a run of that job with a slot up to `slotMs` is yet to be made. */
function isBehind(name: string, slotMs: number, world: World): boolean {
  const [job, state] = [world.definitionOf(name), world.stateOf(name) ?? freshState()];
  if (!job || job.spec.paused) return false;
  if (job.schedule) return (nextSlotMs(job, state, world.nowMs) ?? Infinity) <= slotMs;
  const mayYetSucceed = (upstream: string): boolean =>
    (world.stateOf(upstream)?.runs ?? []).some((run) => isOpen(run) && run.slotMs <= slotMs) ||
    isBehind(upstream, slotMs, world);
  return dueTriggers(job, state, world).some((dueMs) => dueMs <= slotMs) || (job.spec.after ?? []).some(mayYetSucceed);
}

function judgeUpstream({ job, state, world }: Draft, name: string, slotMs: number): Verdict {
  if (isBehind(name, slotMs, world)) return { kind: 'wait' };
  const { runs = [], recent = [] } = world.stateOf(name) ?? {};
  const latest = [...recent, ...runs.filter(isOpen)]
    .filter((run) => run.slotMs <= slotMs)
    .sort((a, b) => a.slotMs - b.slotMs)
    .at(-1);
  if (!latest) return { kind: 'skip', reason: `${name} has no run at or before this slot.` };
  if (latest.outcome === 'pending' || latest.outcome === 'running') return { kind: 'wait' };
  const which = `${name}'s run of ${isoOf(latest.slotMs)}`;
  if (latest.outcome !== 'ok') return { kind: 'skip', reason: `${which} ended as ${latest.outcome}.` };
  const maxAgeMs = parseDuration(job?.spec.max_age ?? '');
  if (maxAgeMs !== undefined && slotMs - latest.slotMs > maxAgeMs)
    return { kind: 'skip', reason: `${which} is older than max_age.` };
  if (maxAgeMs === undefined && latest.slotMs <= (state.consumed[name] ?? -Infinity))
    return { kind: 'skip', reason: `${which} has fed a run already. Set max_age to reuse it.` };
  return { kind: 'pass', slotMs: latest.slotMs };
}

/** Lets a waiting run go once every job in its `after` has succeeded, or skips it. */
export function checkUpstream(draft: Draft, run: Run): void {
  const { job, state, world } = draft;
  const passed = run.upstream;
  if (!passed) return;
  const waitingFor: string[] = [];
  for (const name of (job?.spec.after ?? []).filter((upstream) => !Object.hasOwn(passed, upstream))) {
    const verdict = judgeUpstream(draft, name, run.slotMs);
    if (verdict.kind === 'skip') return endRun(draft, run, 'skipped', verdict.reason);
    if (verdict.kind === 'pass') passed[name] = verdict.slotMs;
    else waitingFor.push(name);
  }
  const timeoutMs = parseDuration(job?.spec.after_timeout ?? '') ?? JOB_DEFAULTS.afterTimeoutMs;
  if (waitingFor.length === 0) {
    Object.assign(state.consumed, passed);
    Object.assign(run, { upstream: undefined, reason: undefined, waitingSinceMs: world.nowMs });
  } else if (world.nowMs - run.waitingSinceMs > timeoutMs)
    endRun(draft, run, 'skipped', `${waitingFor.join(', ')} did not end within ${formatDuration(timeoutMs)}.`);
  else run.reason = `It waits for ${waitingFor.join(', ')}.`;
}
