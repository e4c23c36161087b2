import type { CallResult, JobSummary, Jobs, RunView } from '@agent-cpr/calls';
import type { MeshEvent } from '@agent-cpr/protocol';

export type Applied = CallResult<'apply'>;
export type JobDetail = CallResult<'show'>;
export type CronStatus = CallResult<'status'>;
export type RunOutput = CallResult<'output'>;

export interface CronOptions {
  /** How long to wait for each reply. 15 seconds by default. */
  timeoutMs?: number;
}

export interface ApplyOptions extends CronOptions {
  dryRun?: boolean;
  /** Remove the jobs that are not given. */
  prune?: boolean;
  /** Refuse to change a job that exists. */
  onlyNew?: boolean;
}

export interface WaitOptions extends CronOptions {
  /** Gets the output as it is printed, and then the rest of what was stored. */
  onOutput?: (text: string) => void;
  /** Gets the run each time it is read. */
  onRun?: (run: RunView) => void;
  /** Ends the wait, and not the run. The run is returned as it then stands. */
  signal?: AbortSignal;
}

export interface BackupSummary {
  file: string;
  created_at: string;
  records: number;
  sha256: string;
}

/** The jobs of the mesh. Each method throws a MeshError to fail. */
export interface Cron {
  /** Adds or replaces jobs: all of them, or none. */
  apply(jobs: Jobs, options?: ApplyOptions): Promise<Applied>;
  list(options?: CronOptions): Promise<JobSummary[]>;
  /** The jobs that have changed since `cursor`, which the call before returned; without one, the first of all. */
  changes(cursor?: string, options?: CronOptions): Promise<CallResult<'job-changes'>>;
  spend(options?: CronOptions): Promise<CallResult<'spend'>>;
  /** Every job as it was applied. */
  export(options?: CronOptions): Promise<Jobs>;
  show(job: string, options?: CronOptions): Promise<JobDetail>;
  pause(job: string, options?: CronOptions): Promise<JobSummary>;
  /** `due` is its first slot, which may have passed. Without it, the job goes on from now. */
  resume(job: string, options?: CronOptions & { due?: Date }): Promise<JobSummary>;
  remove(job: string, options?: CronOptions): Promise<{ job: string }>;
  /** Starts a job now. A retry with the same `id` starts nothing more. */
  run(job: string, options?: CronOptions & { id?: string }): Promise<RunView>;
  /** Waits until a run has ended and each delivery has been tried, the latter for up to five seconds. */
  wait(job: string, run: string, options?: WaitOptions): Promise<RunOutput>;
  /** Stops a job's runs, or one of them. */
  cancel(job: string, options?: CronOptions & { run?: string }): Promise<RunView[]>;
  /** The newest first. Without `limit`, all that are kept. */
  runs(job: string, options?: CronOptions & { limit?: number }): Promise<RunView[]>;
  /** Of the latest run that started, unless `run` names another. */
  output(job: string, options?: CronOptions & { run?: string }): Promise<RunOutput>;
  status(options?: CronOptions): Promise<CronStatus>;
  /** The mesh's stored events, the oldest first. */
  events(options?: CronOptions & { limit?: number }): Promise<MeshEvent[]>;
  /** Those at or after `since`, the oldest first. Of more than `limit` (20,000), the newest. */
  eventsSince(since: Date, options?: CronOptions & { limit?: number }): Promise<MeshEvent[]>;
  halt(options?: CronOptions & { reason?: string }): Promise<CallResult<'halt'>>;
  unhalt(options?: CronOptions): Promise<CallResult<'unhalt'>>;
  /** Writes all that is stored to one file. `force` replaces a file that exists. */
  backup(file: string, options?: CronOptions & { force?: boolean }): Promise<BackupSummary>;
  /** Checks the whole file, and then writes it to a store that has no jobs. */
  restore(file: string, options?: CronOptions): Promise<BackupSummary>;
}
