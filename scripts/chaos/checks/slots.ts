import type { RunView } from '@agent-cpr/calls';
import type { Evidence } from '../evidence.ts';
import { JOBS, TEAM } from '../settings.ts';
import { repeatsOf, timeOf, type Check } from './check.ts';

export const hasEnded = ({ outcome }: RunView): boolean => outcome !== 'pending' && outcome !== 'running';

/** The last that was seen of each run. One that nobody claimed may since have joined the missed range before it. */
export function lastViews({ told }: Evidence): Map<string, RunView> {
  const runs = [...new Map(told.runs.map((run) => [run.run, run])).values()];
  const ranges = runs.filter(({ outcome }) => outcome === 'missed');
  const hasJoined = ({ job, slot, outcome }: RunView): boolean =>
    outcome === 'pending' &&
    ranges.some((range) => range.job === job && range.slot < slot && slot <= (range.until ?? ''));
  return new Map(runs.filter((run) => !hasJoined(run)).map((run) => [run.run, run]));
}

export const noSlotTwice: Check = ({ truth: { starts } }) => ({
  checked: starts.length,
  unit: 'starts',
  violations: [
    ...repeatsOf(starts.map(({ run }) => `The run ${run}`)),
    // Runs by hand have no slot of their own.
    ...repeatsOf(starts.filter(({ job }) => !job.startsWith('by-hand')).map(({ job, slot }) => `${job} at ${slot}`)),
  ].map((what) => `${what} started twice.`),
});

export const everySlotEnds: Check = (evidence) => {
  const views = lastViews(evidence);
  const runs = [...views.values()];
  const violations = runs.filter((run) => !hasEnded(run)).map(({ run, outcome }) => `${run} is still ${outcome}.`);
  let checked = 0;
  for (const [job, { everySeconds }] of Object.entries({ ...JOBS, [TEAM.job]: TEAM })) {
    const spans = runs
      .filter((run) => run.job === job && run.by === undefined)
      .map(({ slot, until = slot }) => ({ fromMs: Date.parse(slot), untilMs: Date.parse(until) }));
    const periodMs = everySeconds * 1000;
    for (let atMs = Math.ceil(evidence.duskMs / periodMs) * periodMs; atMs < evidence.dawnMs; atMs += periodMs) {
      const outcomes = spans.filter(({ fromMs, untilMs }) => fromMs <= atMs && atMs <= untilMs).length;
      if (outcomes !== 1) violations.push(`${job} at ${timeOf(atMs)} has ${outcomes} outcomes.`);
      checked++;
    }
  }
  for (const { run } of evidence.truth.starts) {
    const outcome = views.get(run)?.outcome ?? 'unknown';
    if (['unknown', 'missed', 'skipped'].includes(outcome)) violations.push(`${run} started, and is ${outcome}.`);
  }
  return { checked, unit: 'slots', violations };
};
