import type { CallResult, Place, RunView, TeamProbeReply, TeamStatus } from '@agent-cpr/calls';
import type { CronOptions } from '../cron/types.ts';

export type TeamHistory = CallResult<'team-history'>;

export interface TeamLogOptions extends CronOptions {
  /** Gets the log, piece by piece. */
  onText: (text: string) => void;
  /** By default the session in progress, else the latest. */
  run?: string;
  /** By default all of them. */
  member?: string;
  /** Go on until the session has ended. */
  follow?: boolean;
  signal?: AbortSignal;
}

export interface TeamStopped {
  /** The runs that were told to stop, as they then stood. */
  runs: RunView[];
  /** The project that was left, with `skip`. */
  skipped: string | null;
}

/** The coding teams of the mesh. A team is a job, so `cron` applies, runs and pauses it. Each method throws a MeshError to fail. */
export interface Teams {
  /** Of one team, or of all. */
  status(job?: string, options?: CronOptions): Promise<TeamStatus[]>;
  /** Sessions, the newest first, and the totals of each project. */
  history(job: string, options?: CronOptions & { project?: string; limit?: number }): Promise<TeamHistory>;
  /** Sets where the rotation goes on, once any session in progress has ended. */
  place(job: string, place: Partial<Place> & { use_fallback?: boolean }, options?: CronOptions): Promise<TeamStatus>;
  /** Reads a session's log from its worker, and returns that session's run. */
  logs(job: string, options: TeamLogOptions): Promise<RunView>;
  /** Tells the session in progress to end. With `skip`, the rotation also leaves its project. */
  stop(job: string, options?: CronOptions & { skip?: boolean }): Promise<TeamStopped>;
  /** Has the team's worker try all that a session needs, as the job's user and at no cost. It waits up to a minute. */
  probe(job: string, options?: CronOptions): Promise<TeamProbeReply>;
}
