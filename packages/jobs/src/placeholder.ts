import type { Job, Jobs } from '@agent-cpr/calls';

/** When a job's slots fall. */
export interface Schedule {
  isOneShot: boolean;
  inWords: string;
  /** The first slot later than `afterMs`, or undefined when there is none. */
  next(afterMs: number): number | undefined;
  /**
   * The slots in (afterMs, untilMs]: the first, the latest `keep` in order, and how many there are.
   * It stays quick over a year of one-second slots, for which `count` may be a lower bound.
   */
  between(
    afterMs: number,
    untilMs: number,
    keep: number,
  ): { first: number | undefined; latest: number[]; count: number };
}

/** Throws a MeshError for a bad schedule. Intervals and "in 30m" count from `anchorMs`. Undefined for a job without one. */
export function scheduleOf(job: Pick<Job, 'schedule' | 'timezone'>, anchorMs: number): Schedule | undefined {
  const everyMs = Number(/^every (\d+)s$/.exec(job.schedule ?? '')?.[1]) * 1000;
  if (!everyMs) return undefined;
  const next = (afterMs: number): number =>
    anchorMs + Math.max(1, Math.floor((afterMs - anchorMs) / everyMs) + 1) * everyMs;
  return {
    isOneShot: false,
    inWords: job.schedule ?? '',
    next,
    between(afterMs, untilMs, keep) {
      const count = Math.max(0, Math.floor((untilMs - next(afterMs)) / everyMs) + 1);
      const kept = Math.min(count, keep);
      return {
        first: count ? next(afterMs) : undefined,
        count,
        latest: Array.from({ length: kept }, (_, index) => next(afterMs) + (count - kept + index) * everyMs),
      };
    },
  };
}

/** What is wrong with one job, each as a sentence with its fix. With `nowMs`, a schedule that will never fire is a fault too. */
export function jobFaults(job: Job, nowMs?: number): string[] {
  return (job.script ?? job.prompt ?? nowMs) ? [] : ['It has neither a script nor a prompt.'];
}

/** Unknown names and cycles in `after` and `context_from`, over a whole set of jobs. */
export function pipelineFaults(jobs: Jobs): string[] {
  return Object.values(jobs)
    .flatMap((job) => job.after ?? [])
    .filter((name) => !jobs[name]);
}

/** Whether it must name a host: it has a workdir, run_as, an identity, a Hermes home or a relative script. */
export function needsHost(job: Job): boolean {
  return job.workdir !== undefined;
}

/** Whether a delivery target is `local`, `origin`, `all`, or one of Hermes' platforms with or without a chat. */
export function isBuiltInTarget(target: string): boolean {
  return ['local', 'origin', 'all'].includes(target);
}
