import { setTimeout as sleep } from 'node:timers/promises';
import { tailReplySchema, teamSubjects, type RunView, type TeamStatus } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import type { Caller } from '../caller.ts';
import type { TeamLogOptions } from './types.ts';

const PAUSE_MS = 250;
const REPLY_WAIT_MS = 10_000;
const RUNS_SEARCHED = 20;

export async function readLog(caller: Caller, team: TeamStatus, options: TeamLogOptions): Promise<RunView> {
  const { job } = team;
  const { member, follow, signal, onText, timeoutMs = REPLY_WAIT_MS } = options;
  const id = options.run ?? (await sessionMeant(caller, team, options));
  const read = async (): Promise<RunView> => (await caller.call('output', { job, run: id }, options)).run;
  let run = await read();
  for (; follow && run.outcome === 'pending'; run = await read()) {
    if (signal?.aborted) return run;
    await sleep(PAUSE_MS);
  }
  const { worker } = run;
  if (!worker)
    throw new MeshError('not_found', `${id} has no log: it is ${run.outcome}, and no worker took it.`, {
      nextStep: `cpr team history ${job}`,
    });
  for (let offset = 0; !signal?.aborted;) {
    const request = { job, run: id, member, offset };
    const part = await caller.askWorker(worker, teamSubjects.log, request, tailReplySchema, timeoutMs);
    if (part.text) onText(part.text);
    const hasMoved = part.offset > offset;
    offset = part.offset;
    if (hasMoved) continue;
    // A worker that has only just claimed the run does not have it in progress yet.
    if (!follow || (!part.running && run.outcome !== 'running')) break;
    await sleep(PAUSE_MS);
    if (!part.running) run = await read();
  }
  return run;
}

/** Straight after `cron run`, the session that is meant may not have been claimed yet. */
async function sessionMeant(caller: Caller, { job, session }: TeamStatus, options: TeamLogOptions): Promise<string> {
  const { runs } = await caller.call('runs', { job, limit: RUNS_SEARCHED }, options);
  const withOutcome = (wanted: RunView['outcome']): string | undefined =>
    runs.find(({ outcome }) => outcome === wanted)?.run;
  const id = withOutcome('running') ?? (options.follow ? withOutcome('pending') : undefined) ?? session?.run;
  if (id !== undefined) return id;
  throw new MeshError('not_found', `${job} has had no session yet.`, { nextStep: `cpr cron run ${job}` });
}
