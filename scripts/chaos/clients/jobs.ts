import { randomUUID } from 'node:crypto';
import type { Jobs, RunView } from '@agent-cpr/calls';
import { HOSTS } from '../schedule.ts';
import { JOBS, TEAM } from '../settings.ts';
import type { Witness } from '../world/witness.ts';
import type { Owner, Workload } from './owner.ts';

const RUNS_READ = 100;
const OUTPUTS_READ = 3;
const PROOF_WAIT_MS = 15_000;

export const everySeconds = (seconds: number): string => `* * * * * */${seconds}`;
const isOpen = ({ outcome, delivery }: RunView): boolean =>
  outcome === 'pending' || outcome === 'running' || delivery.some(({ status }) => status === 'pending');

/** Recurring jobs, new one-off jobs and runs by hand, and a reader of their history. */
export function jobs(owner: Owner, witness: Witness): Workload {
  const { told } = owner;
  const { cron } = owner.client;
  const history = historyReader(owner);
  const recurring = Object.entries(JOBS).map(([name, job]) => [
    name,
    { schedule: everySeconds(job.everySeconds), script: witness.jobScript(job.sleepSeconds), ...job.fields },
  ]);
  const byHand = HOSTS.map((host) => [
    `by-hand-${host}`,
    { schedule: 'every 300d', overlap: 'queue', host, script: witness.jobScript() },
  ]);
  const addJob = async (round: number): Promise<void> => {
    await cron.apply({ [`once-${round}`]: { schedule: 'in 3s', script: witness.jobScript() } });
    told.addedJobs.push(`once-${round}`);
  };
  const runByHand = async (job: string): Promise<RunView> => {
    const id = randomUUID();
    const started = await cron.run(job, { id }).catch(() => cron.run(job, { id }));
    told.requestedRuns.push({ job, run: started.run });
    return started;
  };
  const worksOn = async (job: string): Promise<void> => {
    const { run } = await cron.wait(job, (await runByHand(job)).run, { signal: AbortSignal.timeout(PROOF_WAIT_MS) });
    if (run.outcome !== 'ok') throw new Error(`A run is ${run.outcome}. ${run.reason ?? ''}`);
  };
  const ticking = [...Object.keys(JOBS), TEAM.job];
  return {
    prepare: () => cron.apply(Object.fromEntries([...recurring, ...byHand]) as Jobs),
    steps: [
      [7000, addJob],
      [5000, (round) => runByHand(`by-hand-${HOSTS[round % HOSTS.length] ?? ''}`)],
      [1500, (round) => history.read(ticking[round % ticking.length] ?? '', RUNS_READ)],
    ],
    proofs: {
      ...Object.fromEntries(HOSTS.map((host) => [`${host}'s worker`, () => worksOn(`by-hand-${host}`)])),
      async scheduler() {
        const status = await cron.status();
        if (!status.will_fire) throw new Error(JSON.stringify(status.findings));
      },
    },
    async readBack() {
      const kept = (await cron.list()).map(({ name }) => name);
      for (const job of ticking) await cron.pause(job);
      const open: RunView[] = [];
      for (const job of kept) {
        const runs = await history.read(job);
        told.keptRuns[job] = runs.map(({ run }) => run);
        open.push(...runs.filter(isOpen));
      }
      if (open.length > 0) throw new Error(`Runs are still open: ${JSON.stringify(open.slice(0, 3))}`);
      owner.hear('event', await cron.eventsSince(new Date(0)));
    },
  };
}

/** The store keeps only so many runs and outputs, so they are read all through the night. */
function historyReader(owner: Owner): { read(job: string, limit?: number): Promise<RunView[]> } {
  const { told } = owner;
  const { cron } = owner.client;
  const lastSeen = new Map<string, { view: string; askedAtMs: number }>();
  return {
    async read(job, limit) {
      const askedAtMs = Date.now();
      const runs = await cron.runs(job, { limit });
      for (const run of runs) {
        const [view, before] = [JSON.stringify(run), lastSeen.get(run.run)];
        // A slow reply may be older than one that has overtaken it.
        if (before && before.askedAtMs > askedAtMs) continue;
        if (before?.view !== view) told.runs.push(run);
        lastSeen.set(run.run, { view, askedAtMs });
      }
      const newest = runs.slice(0, RUNS_READ / 2).filter(({ outcome }) => outcome === 'ok' && job !== TEAM.job);
      for (const { run } of newest.filter((one) => !(one.run in told.outputs)).slice(0, OUTPUTS_READ))
        told.outputs[run] = (await cron.output(job, { run })).output ?? '';
      return runs;
    },
  };
}
