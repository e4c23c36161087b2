import { hostname } from 'node:os';
import { JOB_DEFAULTS, LOCAL_HALT_ID } from '@agent-cpr/calls';
import { formatDuration, type Finding } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { markOf, nextSlotMs } from '../rules/slots.ts';
import { spendLimit } from '../rules/spend.ts';
import { isPending, type World } from '../rules/state.ts';
import { backoffReason } from '../rules/streak.ts';
import { UNREADABLE_NEXT_STEP } from '../store/records.ts';

const OVERDUE_MS = 30_000;

export const finding = (severity: Finding['severity'], code: string, message: string, nextStep: string): Finding => ({
  code,
  severity,
  message,
  next_step: nextStep,
});

/** Why this job will not fire, or is in trouble. */
export function jobFindings({ ledger, workers, ticker }: Core, name: string, world: World): Finding[] {
  const [job, state] = [ledger.definitionOf(name), ledger.stateOf(name)];
  const nextMs = nextSlotMs(job, state, world.nowMs);
  const isIdle = !job || job.spec.paused || (job.schedule && nextMs === undefined && !state.runs.some(isPending));
  if (isIdle) return [];
  const { host, prompt, agent = JOB_DEFAULTS.agent } = job.spec;
  const able = workers.ableToRun(job.spec);
  const lacksAgent =
    prompt &&
    typeof agent === 'string' &&
    able.length > 0 &&
    !able.some((worker) => workers.beatOf(worker)?.agents.includes(agent));
  const [backoff, limit, problem] = [
    backoffReason({ job, state, world }),
    spendLimit({ name, job, state, world }),
    ticker.problems.get(name),
  ];
  const [lateMs, aheadMs] = [world.nowMs - (nextMs ?? Infinity), markOf(job, state, world.nowMs) - world.nowMs];
  const runs = `cpr cron runs ${name}`;
  return [
    problem && finding('critical', 'job_unreadable', `${name} cannot be ticked: ${problem}`, `cpr cron show ${name}`),
    host &&
      able.length === 0 &&
      finding(
        'critical',
        'no_worker',
        `${name} runs on ${host}, whose worker is not connected, or is halted there.`,
        `On ${host}: cpr serve worker`,
      ),
    lacksAgent &&
      finding(
        'critical',
        'no_agent',
        `${name} needs ${agent}, which no worker that could run it has.`,
        `Install ${agent} on the worker's PATH.`,
      ),
    lateMs > OVERDUE_MS &&
      finding(
        'critical',
        'overdue',
        `${name} was due ${formatDuration(lateMs)} ago, and has not been ticked.`,
        "Read the leading orchestrator's log.",
      ),
    aheadMs > OVERDUE_MS &&
      finding(
        'warning',
        'clock_behind',
        `The clock is ${formatDuration(aheadMs)} behind ${name}'s last slot, and no slot runs twice.`,
        "Check the orchestrators' clocks.",
      ),
    limit &&
      finding(
        'warning',
        'budget_spent',
        `${name} is skipped until midnight UTC. ${limit.reason}`,
        'Raise the budget, or wait.',
      ),
    backoff
      ? finding('warning', 'backing_off', `${name}: ${backoff}`, `Mend it, then: cpr cron run ${name}`)
      : state.streak.failures > 0 && finding('warning', 'failing', `The last run of ${name} failed.`, runs),
    state.undelivered.length > 0 &&
      finding('warning', 'undelivered', `The output of ${name} did not reach ${state.undelivered.join(', ')}.`, runs),
  ].filter((found) => typeof found === 'object');
}

/** What keeps every job from firing, or needs a person. */
export function meshFindings(core: Core, { halt }: World, hasLeader: boolean): Finding[] {
  const live = core.workers.all().filter(({ beat }) => beat);
  const fullFolder = core.fullStoreFolder();
  return [
    fullFolder !== undefined &&
      finding(
        core.mirror.replicas > 1 ? 'warning' : 'critical',
        'store_disk_full',
        `The NATS server on ${hostname()} has a full disk, and can store nothing.`,
        `On ${hostname()}: make room for ${fullFolder}.`,
      ),
    halt &&
      finding(
        'critical',
        'halted',
        `The mesh was halted by ${halt.by}${halt.reason ? `: ${halt.reason}` : '.'}`,
        'cpr resume',
      ),
    !hasLeader &&
      finding(
        'critical',
        'no_leader',
        'No orchestrator holds the lease, so nothing ticks.',
        "One takes it within seconds. If not, read the orchestrators' logs.",
      ),
    live.length === 0 && finding('critical', 'no_worker', 'No worker is connected.', 'cpr serve worker'),
    ...live
      .filter(({ beat }) => beat?.halt === LOCAL_HALT_ID)
      .map(({ name }) =>
        finding(
          core.workers.ableToRun({}).length > 0 ? 'warning' : 'critical',
          'halted_locally',
          `Worker ${name} is halted on its host.`,
          `On ${name}: cpr resume --local`,
        ),
      ),
    ...live
      .filter(({ beat }) => beat?.is_disk_full)
      .map(({ name }) =>
        finding(
          live.every(({ beat }) => beat?.is_disk_full) ? 'critical' : 'warning',
          'worker_disk_full',
          `Worker ${name} has a full disk, so the runs that only it can take fail.`,
          `On ${name}: make room for the state folder.`,
        ),
      ),
    ...core.mirror
      .problems()
      .map((problem) =>
        finding('critical', 'record_unreadable', `The stored record ${problem}.`, UNREADABLE_NEXT_STEP),
      ),
    core.config().alerts.length === 0 &&
      finding(
        'info',
        'no_alerts',
        'The orchestrator has no alert target, so a missed or lost run is only recorded.',
        'Set alerts in its config.',
      ),
    ...core
      .undeliveredAlerts()
      .map(({ target, reason }) =>
        finding(
          'warning',
          'alert_undelivered',
          `An alert has not reached ${target}: ${reason}`,
          `cpr alert-test ${target}`,
        ),
      ),
  ].filter((found) => typeof found === 'object');
}
