import { sweepMarked } from '@agent-cpr/proc';
import { removeContextFiles } from './run/context.ts';
import type { Worker } from './worker.ts';

/** Ends whatever an earlier process of this worker left running, and gives each such run its result. */
export async function closeInterrupted({ journal, service }: Worker): Promise<void> {
  const closing = [...journal.memory.open].map(async ([token, { job, start }]) => {
    if (!start) return;
    await sweepMarked(token, start.runAs);
    await removeContextFiles(token);
    service.log.warn({ job, run: start.run }, 'A run was in progress when the worker last ended. It is lost.');
    journal.note({
      kind: 'result',
      result: {
        job,
        token,
        run: start.run,
        number: start.number,
        outcome: 'lost',
        reason: 'The worker ended while this ran. What was left of the run was stopped when the worker came back.',
        started_at: start.at,
        ended_at: new Date().toISOString(),
        cost_usd: start.callsModel ? null : 0,
        output: '',
        quiet: false,
      },
    });
  });
  await Promise.all(closing);
}
