import { sweepMarked } from '@agent-cpr/proc';
import { removeRunFolder } from './run/folder.ts';
import { recoverSession } from './team/recover.ts';
import type { Worker } from './worker.ts';

/** Ends whatever an earlier process of this worker left running, and gives each such run its result. */
export async function closeInterrupted({ journal, service }: Worker): Promise<void> {
  const closing = [...journal.memory.open].map(async ([token, { job, start }]) => {
    if (!start) return;
    const isGone = await sweepMarked(token, start.runAs);
    const rest = isGone ? 'None of its processes is left.' : 'Some of its processes could not be ended.';
    const team = await recoverSession(service, { job, token, run: start.run, runAs: start.runAs });
    await removeRunFolder(token);
    service.log.warn({ job, run: start.run }, 'A run was in progress when the worker last ended. It is lost.');
    journal.note({
      kind: 'result',
      result: {
        job,
        token,
        run: start.run,
        number: start.number,
        outcome: 'lost',
        reason: `The worker ended while this ran, so whether it finished is not known. ${rest}`,
        started_at: start.at,
        ended_at: new Date().toISOString(),
        cost_usd: team ? team.session.cost_usd : start.callsModel ? null : 0,
        output: '',
        quiet: false,
        team,
      },
    });
  });
  await Promise.all(closing);
}
