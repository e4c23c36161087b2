import { JOB_LIMITS } from '@agent-cpr/calls';
import { runIdOf } from '../../../services/orchestrator/src/rules/runs.ts';
import { freshState, type Run } from '../../../services/orchestrator/src/rules/state.ts';
import { History } from '../../../services/orchestrator/src/store/history.ts';
import { stateSubject } from '../../../services/orchestrator/src/store/mirror.ts';
import { encode } from '../../../services/orchestrator/src/store/records.ts';
import { applyJobs, startLeader, type JobMesh } from './mesh.ts';

const JOBS_AT_ONCE = 100;
const RECENT_KEPT = 8;
const OUTPUT = 'The disk is 41% full.\n'.repeat(20);

/**
 * Applies daily jobs, none due within the hour, and writes runs of each straight to the store, with no orchestrator up.
 * As in use, each run also rewrites its job's state.
 */
export async function fillStore(mesh: JobMesh, jobs: number, runsEach: number): Promise<string[]> {
  const names = Array.from({ length: jobs }, (_, index) => `daily-${index}`);
  const hour = new Date().getUTCHours();
  const scheduleOf = (index: number): string =>
    `${index % 60} ${(hour + 2 + (Math.floor(index / 60) % 22)) % 24} * * *`;
  const leader = await startLeader(mesh);
  await applyJobs(
    mesh,
    names.map((name, index) => [name, { schedule: scheduleOf(index), script: `df -h /srv/${name}` }]),
  );
  await mesh.lab.stop(leader);
  const waiting = names.values();
  const lane = async (): Promise<void> => {
    for (const name of waiting) await writeRuns(mesh, name, runsEach);
  };
  await Promise.all(Array.from({ length: JOBS_AT_ONCE }, lane));
  return names;
}

async function writeRuns({ store }: JobMesh, job: string, count: number): Promise<void> {
  const [history, state, nowMs] = [new History(store), freshState(), Date.now()];
  for (let number = 0; number < count; number++) {
    const slotMs = nowMs - (count - number) * 60_000;
    const ended = { number, id: runIdOf(job, slotMs), slotMs, endedMs: slotMs + 20, outcome: 'ok' } as const;
    // A tenth have output, so that it grows with the history and stays within its limit.
    const hasOutput = number < (count * JOB_LIMITS.outputsKept) / JOB_LIMITS.runsKept;
    const run: Run = {
      ...ended,
      ...{ version: ++state.version, waitingSinceMs: slotMs, startedMs: slotMs + 10, worker: 'rune', attempts: 1 },
      ...{ exitCode: 0, costUsd: 0, hasOutput, quiet: !hasOutput, deliveries: [] },
    };
    const recent = [...state.recent, ended].slice(-RECENT_KEPT);
    Object.assign(state, { lastSlotMs: slotMs, nextNumber: number + 1, recent });
    await Promise.all([
      history.saveRun(job, run),
      hasOutput && history.saveOutput(job, number, OUTPUT),
      store.put(stateSubject('job', job), encode(state)),
    ]);
  }
}
