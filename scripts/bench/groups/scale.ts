import { sleep } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import { fillStore } from '../jobs/fill.ts';
import { applyProbes, startJobMesh, startLeader, startWorker, type JobMesh } from '../jobs/mesh.ts';
import { latenessMs, Starts } from '../jobs/starts.ts';
import type { Lab } from '../lab.ts';
import { percentile } from '../stats.ts';
import { cpuMs, medianRssMib } from '../usage.ts';

const PROBE_SECONDS = 20;
const PROBE_EVERY_MS = 100;
/** Long enough to include the leader's tidying, which looks at every job. */
const IDLE_MS = 60_000;

interface Crowd {
  mesh: JobMesh;
  leader: number;
  worker: number;
}

export async function scale(lab: Lab): Promise<Figure[]> {
  const [none, small, large] = await Promise.all([startCrowd(lab, 0), startCrowd(lab, 1000), startCrowd(lab, 10_000)]);
  const [smallMs, largeMs] = await Promise.all([probe(small, 0), probe(large, PROBE_EVERY_MS / 2)]);
  const [smallCpuMs, largeCpuMs] = await Promise.all([idleCpuMs(small), idleCpuMs(large)]);
  const addedMib = ({ leader }: Crowd): number => medianRssMib([leader]) - medianRssMib([none.leader]);
  const row = (name: string, unit: Figure['unit'], ours: number, value: number, limit: number): Figure => ({
    ...{ name, unit, ours, baseline: { name: '1,000 jobs', value } },
    goal: { of: 'ratio', is: 'at most', limit },
  });
  return [
    row('idle CPU a minute, 10,000 jobs', 'ms', largeCpuMs, smallCpuMs, 2),
    ...[50, 99].map((percent) =>
      row(
        `lateness among 10,000 jobs, p${percent}`,
        'ms',
        percentile(largeMs, percent),
        percentile(smallMs, percent),
        2,
      ),
    ),
    row('orchestrator RSS added by 10,000 jobs', 'MiB', addedMib(large), addedMib(small), 10),
    {
      name: 'orchestrator RSS, 10,000 jobs',
      unit: 'MiB',
      ours: medianRssMib([large.leader]),
      baseline: { name: 'no jobs', value: medianRssMib([none.leader]) },
    },
  ];
}

async function startCrowd(lab: Lab, jobs: number): Promise<Crowd> {
  const mesh = await startJobMesh(lab, `jobs-${jobs}`);
  await fillStore(mesh, jobs, 1);
  const crowd = { mesh, leader: await startLeader(mesh), worker: await startWorker(mesh) };
  const { total } = (await mesh.call('status', {})).jobs;
  if (total !== jobs) throw new Error(`The orchestrator has ${total} of ${jobs} jobs.`);
  return crowd;
}

async function probe({ mesh }: Crowd, phaseMs: number): Promise<number[]> {
  const starts = new Starts(mesh.lab, `phase-${phaseMs}`);
  await applyProbes(mesh, starts, { everyMs: PROBE_EVERY_MS, phaseMs, repeat: PROBE_SECONDS, overlap: 'queue' });
  await sleep(PROBE_SECONDS * 1000);
  return latenessMs(await starts.all((PROBE_SECONDS * 1000) / PROBE_EVERY_MS));
}

/** Of the orchestrator, the worker and the server together. */
async function idleCpuMs({ mesh, leader, worker }: Crowd): Promise<number> {
  const usedMs = (): number => cpuMs(leader) + cpuMs(worker) + cpuMs(mesh.serverPid);
  const beforeMs = usedMs();
  await sleep(IDLE_MS);
  return usedMs() - beforeMs;
}
