import type { Found } from '../../core/types.ts';
import type { KindedController } from '../cluster.ts';
import type { Pod } from '../objects.ts';
import { judgePod, type Fault } from './pods.ts';
import { isPastGrace, isRecent, timeMs, type Policy } from './policy.ts';
import { distinct, label, type SubjectOf } from './subjects.ts';

export interface Workloads {
  controllers: KindedController[];
  pods: Pod[];
  subjectOf: SubjectOf;
}

export function judgeWorkloads({ controllers, pods, subjectOf }: Workloads, policy: Policy): Found[] {
  const jobsOf = new Map<string, KindedController[]>();
  for (const job of controllers.filter(({ kind }) => kind === 'Job')) {
    const subject = subjectOf({ kind: 'Job', ...job.metadata });
    const jobs = jobsOf.get(subject) ?? [];
    jobs.push(job);
    jobsOf.set(subject, jobs);
  }
  const on = (subject: string, faults: Fault[]): Found[] => faults.map((fault) => ({ ...fault, subject }));
  const found = controllers.flatMap((controller) => {
    const subject = label({ kind: controller.kind, ...controller.metadata });
    if (controller.kind === 'Job') return [];
    if (controller.kind !== 'CronJob') return on(subject, judgeReplicas(controller, policy));
    const jobs = jobsOf.get(subject) ?? [];
    jobsOf.delete(subject);
    return on(subject, judgeCronJob(controller, jobs, policy));
  });
  return distinct([
    ...found,
    ...[...jobsOf].flatMap(([subject, jobs]) => on(subject, judgeJobs(jobs))),
    ...pods.flatMap((pod) => on(subjectOf({ kind: 'Pod', ...pod.metadata }), judgePod(pod, policy))),
  ]);
}

function judgeReplicas({ kind, spec, status }: KindedController, policy: Policy): Fault[] {
  const faults: Fault[] = [];
  if (status.conditions.some(({ reason }) => reason === 'ProgressDeadlineExceeded'))
    faults.push({ rule: 'rollout-stuck', severity: 'warning', message: 'Its rollout has passed its deadline.' });
  const [ready, wanted] =
    kind === 'DaemonSet' ? [status.numberReady, status.desiredNumberScheduled] : [status.readyReplicas, spec.replicas];
  const changed = status.conditions.find(({ type }) => type === 'Available')?.lastTransitionTime;
  if (ready < wanted && isPastGrace(changed, policy))
    faults.push(
      ready === 0
        ? { rule: 'unavailable', severity: 'critical', message: 'None of its pods is ready.' }
        : { rule: 'unavailable', severity: 'warning', message: 'Some of its pods are not ready.' },
    );
  return faults;
}

function endOf({ status }: KindedController): KindedController['status']['conditions'][number] | undefined {
  return status.conditions.find((one) => one.status === 'True' && (one.type === 'Failed' || one.type === 'Complete'));
}

/** Of one owner's jobs only the last to end counts: old failures are kept as history. */
function judgeJobs(jobs: readonly KindedController[]): Fault[] {
  const newestFirst = jobs.toSorted(
    (a, b) => timeMs(b.metadata.creationTimestamp) - timeMs(a.metadata.creationTimestamp),
  );
  const end = newestFirst.map(endOf).find(Boolean);
  if (end?.type !== 'Failed') return [];
  return [
    { rule: 'job-failed', severity: 'warning', message: `Its last run failed (${end.reason ?? 'no reason given'}).` },
  ];
}

function judgeCronJob({ spec, status }: KindedController, jobs: readonly KindedController[], policy: Policy): Fault[] {
  if (spec.suspend) return [{ rule: 'cronjob-suspended', severity: 'info', message: 'It is suspended.' }];
  const succeededMs = timeMs(status.lastSuccessfulTime);
  const failed = judgeJobs(jobs.filter(({ metadata }) => timeMs(metadata.creationTimestamp) > succeededMs));
  if (failed.length > 0) return failed;
  const isRunning = jobs.some((job) => !endOf(job) && isRecent(job.metadata.creationTimestamp, policy));
  const isOwed = timeMs(status.lastScheduleTime) > succeededMs && isPastGrace(status.lastScheduleTime, policy);
  if (!isOwed || isRunning) return [];
  return [{ rule: 'cronjob-no-success', severity: 'warning', message: 'Its last run has not succeeded.' }];
}
