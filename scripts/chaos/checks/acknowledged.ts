import type { RunView } from '@agent-cpr/calls';
import type { Evidence } from '../evidence.ts';
import type { HostName, ServiceName } from '../schedule.ts';
import { TEAM } from '../settings.ts';
import { fillsDisk, kills, overlaps, repeatsOf, stops, type Check } from './check.ts';
import { hasEnded, lastViews } from './slots.ts';

/** How long a service may take to write down what it has seen, on a machine that runs three hosts. */
const WRITE_MS = 5000;
const RUNS_KEPT = 1000;

/** Whether the service died, or had no disk, before it could have written down what happened in that time. */
function mayHaveForgotten({ faults }: Evidence, host: HostName, service: ServiceName, span: [number, number]): boolean {
  let untilMs = span[1] + WRITE_MS;
  for (const fault of faults)
    if (stops(fault, host, service) && overlaps(fault, span[0], untilMs))
      untilMs = Math.max(untilMs, fault.untilMs + WRITE_MS);
  return faults.some(
    (fault) => (kills(fault, host, service) || fillsDisk(fault, host)) && overlaps(fault, span[0], untilMs),
  );
}

export const noMessageLost: Check = (evidence) => {
  const { told, truth } = evidence;
  const turns = new Set(truth.turns);
  const violations = repeatsOf(truth.turns).map((text) => `${text} had two turns.`);
  for (const { text, sent, atDawn: task } of told.messages) {
    const isAnswered = task?.state === 'completed' && turns.has(text) && task.answer?.includes(`answer to ${text}`);
    const span: [number, number] = [Date.parse(sent.created_at), Date.parse(task?.updated_at ?? '')];
    const isExcused = task?.state === 'failed' && mayHaveForgotten(evidence, task.to as HostName, 'bridge', span);
    if (!isAnswered && !isExcused)
      violations.push(`${text} (${sent.task}) is ${task ? `${task.state}: ${task.reason ?? ''}` : 'gone.'}`);
  }
  return { checked: told.messages.length, unit: 'messages', violations };
};

export const noJobLost: Check = ({ told: { addedJobs, requestedRuns, keptRuns } }) => ({
  checked: addedJobs.length + requestedRuns.length,
  unit: 'jobs and runs by hand',
  violations: [
    ...addedJobs
      .filter((job) => keptRuns[job]?.length !== 1)
      .map((job) => `The job ${job} ${keptRuns[job] ? `has ${keptRuns[job].length} runs` : 'is gone'}.`),
    ...requestedRuns.filter(({ job, run }) => !keptRuns[job]?.includes(run)).map(({ run }) => `${run} is gone.`),
  ],
});

export const noResultLost: Check = (evidence) => {
  const { told, truth } = evidence;
  const views = lastViews(evidence);
  const starts = new Map(truth.starts.map((start) => [start.run, start]));
  const ends = new Set(truth.ends.map(({ run }) => run));
  const violations = takenBack(evidence);
  for (const { run, atMs } of truth.ends) {
    const [view, start] = [views.get(run), starts.get(run)];
    if (view?.outcome !== 'ok' && !(start && mayHaveForgotten(evidence, start.host, 'worker', [start.atMs, atMs])))
      violations.push(`${run} ran to its end, and is ${view?.outcome ?? 'unknown'}: ${view?.reason ?? ''}`);
  }
  for (const { run, job, outcome, delivery } of views.values()) {
    if (outcome !== 'ok' || job === TEAM.job) continue;
    const result = `result of ${run}`;
    if (!ends.has(run)) violations.push(`${run} is ok, and never reached its end.`);
    if (told.outputs[run]?.includes(result) === false) violations.push(`The output of ${run} is gone.`);
    if (delivery[0]?.status === 'pending') violations.push(`${run} is still not delivered.`);
    if (delivery[0]?.status === 'delivered' && !truth.notices.some(({ text }) => text.includes(result)))
      violations.push(`${run} counts as delivered, and did not arrive.`);
  }
  for (const { run, work, commits } of told.sessions)
    if (work?.status === 'pushed' && commits > 0 && !truth.commits.includes(run))
      violations.push(`The session ${run} counts as pushed, and the remote lacks its commit.`);
  return { checked: truth.ends.length + told.sessions.length, unit: 'results', violations };
};

/** Outcomes that a client saw, and that later changed or vanished. Only `lost` may be corrected. */
function takenBack({ told }: Evidence): string[] {
  const ended = new Map<string, RunView>();
  const violations: string[] = [];
  for (const view of told.runs) {
    const before = ended.get(view.run)?.outcome;
    if (before && before !== 'lost' && before !== view.outcome)
      violations.push(`${view.run} was ${before}, and then ${view.outcome}.`);
    if (hasEnded(view)) ended.set(view.run, view);
  }
  for (const { run, job } of ended.values()) {
    const kept = told.keptRuns[job] ?? [];
    if (kept.length < RUNS_KEPT && !kept.includes(run)) violations.push(`${run} has left the history.`);
  }
  return violations;
}

export const noReportLost: Check = ({ told, truth }) => {
  const titles = truth.issues.map(({ title }) => title);
  return {
    checked: told.reports.length,
    unit: 'reports',
    violations: [
      ...told.reports.filter((title) => !titles.includes(title)).map((title) => `${title} has no issue.`),
      ...repeatsOf(titles).map((title) => `${title} has two issues.`),
    ],
  };
};
