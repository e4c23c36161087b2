import type { RunResult } from '@agent-cpr/calls';

/** How a run ended. What is left out is as for a run that printed nothing and cost nothing. */
export type Ending = Pick<RunResult, 'outcome'> &
  Partial<
    Pick<
      RunResult,
      'failure' | 'reason' | 'exit_code' | 'cost_usd' | 'tokens' | 'output' | 'quiet' | 'all' | 'team' | 'ran_before'
    >
  >;

export const WORKER_STOPPED = 'The worker was stopped before the run had ended.';

export function notStarted(reason: string): Ending {
  return { outcome: 'failed', failure: 'setup', reason };
}

/** Stands in for a result that was refused. Another attempt would only repeat the work. */
export function unsendable(result: RunResult): RunResult {
  const reason = `It ended as ${result.outcome}, but its result was refused. The worker's log has the cause.`;
  return { ...result, ...notStarted(reason), output: '', team: undefined };
}

/** Nobody asked for the end of a run whose worker was stopped, so that one alerts and may be retried. */
export function stopped(signal: AbortSignal): Ending {
  const reason = String(signal.reason);
  return reason === WORKER_STOPPED ? { outcome: 'failed', failure: 'crash', reason } : { outcome: 'cancelled', reason };
}
