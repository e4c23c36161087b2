import type { Ack, CallResult, OpsFinding, SourceResult } from '@agent-cpr/calls';
import type { CronOptions } from '../cron/types.ts';

export interface OpsFindings {
  /** The worst first. `ack` is set while one is acknowledged. */
  findings: (OpsFinding & { ack?: Ack })[];
  /** When each source last ran. `total` is more than is listed for one whose findings were cut. */
  sources: Omit<SourceResult, 'findings'>[];
}

/** What the ops crew has found. Needs an orchestrator. */
export interface Ops {
  findings(options?: CronOptions & { source?: string }): Promise<OpsFindings>;
  /** Sets a finding aside for `forMs`. 0 ends that. */
  ack(id: string, forMs: number, why: string, options?: CronOptions): Promise<CallResult<'ack'>>;
  /** Drops a source's result. Says whether there was one. */
  forget(source: string, options?: CronOptions): Promise<boolean>;
}
