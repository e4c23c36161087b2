import type { JobSummary } from '@agent-cpr/client';
import { Counter, Histogram, type Registry } from 'prom-client';
import { gaugesOf, secondsOf, type Sample } from './gauges.ts';
import { LabelValues } from './labels.ts';

const ENDINGS = ['ok', 'failed', 'timeout', 'cancelled', 'skipped', 'missed', 'lost'];
const FAILURES = ['failed', 'timeout', 'lost'];
const LATENESS_BUCKETS_SECONDS = [0.1, 0.5, 1, 5, 15, 60, 300, 1800];

/** The jobs as they stand, and their runs since this service started. */
export class JobMetrics {
  readonly names: LabelValues = new LabelValues('job');
  readonly #jobs = new Map<string, JobSummary>();
  readonly #startedAtMs: number;
  readonly #runs: Counter;
  readonly #failedDeliveries: Counter;
  readonly #lateness: Histogram;

  constructor(registry: Registry, isCurrent: () => boolean, startedAtMs: number) {
    this.#startedAtMs = startedAtMs;
    const shown = (): JobSummary[] => [...this.#jobs.values()].filter(({ name }) => this.names.has(name));
    const gauge = gaugesOf(registry, () => (isCurrent() ? shown() : undefined));
    // Prometheus keeps the label `job` for itself.
    const perJob = (name: string, help: string, value: (job: JobSummary) => Sample[1]): void =>
      gauge(name, help, ['job_name'], (jobs) => jobs.map((job) => [{ job_name: job.name }, value(job)]));
    perJob('job_last_success_timestamp_seconds', 'When the job last ended well.', (job) => secondsOf(job.last_ok_at));
    perJob('job_next_run_timestamp_seconds', 'When the job is next due.', (job) => secondsOf(job.next_at));
    perJob('job_paused', 'Whether the job is paused.', ({ state }) => state === 'paused');
    perJob('job_failing', 'Whether the last run that was tried failed, timed out or was lost.', ({ recent }) => {
      const tried = recent?.findLast(({ outcome }) => outcome === 'ok' || FAILURES.includes(outcome));
      return tried && tried.outcome !== 'ok';
    });
    const registers = [registry];
    this.#runs = new Counter({ name: 'cpr_runs_total', help: 'Runs that ended.', labelNames: ['outcome'], registers });
    for (const outcome of ENDINGS) this.#runs.inc({ outcome }, 0);
    this.#failedDeliveries = new Counter({
      name: 'cpr_delivery_failures_total',
      help: 'Runs whose output could not be delivered to one or more targets.',
      registers,
    });
    this.#lateness = new Histogram({
      name: 'cpr_run_lateness_seconds',
      help: 'Time from when a run was due until it started.',
      buckets: LATENESS_BUCKETS_SECONDS,
      registers,
    });
  }

  /** With `isWhole`, jobs that are not given are gone. */
  update(changed: JobSummary[], isWhole: boolean): void {
    for (const job of changed) this.#count(job, this.#jobs.get(job.name));
    if (isWhole) this.#jobs.clear();
    for (const job of changed) this.#jobs.set(job.name, job);
    if (isWhole || changed.length > 0) this.names.update(this.#jobs.keys());
  }

  #count(job: JobSummary, before: JobSummary | undefined): void {
    for (const { run, slot, outcome, started_at, ended_at, delivery } of job.recent ?? []) {
      if (!ENDINGS.includes(outcome)) continue;
      const known = before?.recent?.find((earlier) => earlier.run === run);
      if (!known && Date.parse(ended_at ?? slot) < this.#startedAtMs) continue;
      if (delivery === 'failed' && known?.delivery !== 'failed') this.#failedDeliveries.inc();
      if (known && ENDINGS.includes(known.outcome)) continue;
      this.#runs.inc({ outcome });
      if (started_at) this.#lateness.observe(Math.max(0, Date.parse(started_at) - Date.parse(slot)) / 1000);
    }
  }
}
