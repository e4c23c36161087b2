import { sleep } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import { startDirectSpawner } from '../jobs/baselines.ts';
import { applyJobs, startJobMesh, startLeader, startWorker, untilIdle, type JobMesh } from '../jobs/mesh.ts';
import { latenessMs, Starts } from '../jobs/starts.ts';
import type { Lab } from '../lab.ts';
import { interleave, percentile } from '../stats.ts';

const SIDES = ['ours', 'direct'] as const;
const NOTICE_MS = 400;
/** The orchestrator puts ended runs away a second later, which must not fall into the baseline's turn. */
const TIDYING_MS = 1100;

interface Race {
  mesh: JobMesh;
  /** Has `count` runs come due at one moment. `tookMs` is from then until all have ended, and ours are stored. */
  round: (side: (typeof SIDES)[number]) => Promise<{ latenessMs: number[]; tookMs: number }>;
}

export async function burst(lab: Lab): Promise<Figure[]> {
  const { round } = await startRace(lab, 100, 100);
  const p99 = await interleave(7, SIDES, async (side) => percentile((await round(side)).latenessMs, 99));
  return [
    {
      name: '100 jobs due together, p99',
      unit: 'ms',
      ours: p99.ours,
      baseline: { name: 'spawned directly', value: p99.direct },
      goal: { of: 'ratio', is: 'at most', limit: 2 },
    },
  ];
}

export async function throughput(lab: Lab): Promise<Figure[]> {
  const count = 500;
  const { mesh, round } = await startRace(lab, count, 8);
  const rate = await interleave(5, SIDES, async (side) => (count * 1000) / (await round(side)).tookMs);
  return [
    {
      name: `no-op runs per second, 8 at once${mesh.syncsEveryWrite ? ', every write synced' : ''}`,
      unit: '/s',
      ours: rate.ours,
      baseline: { name: 'spawned directly', value: rate.direct },
      goal: { of: 'ratio', is: 'at least', limit: mesh.syncsEveryWrite ? 0.4 : 0.5 },
    },
  ];
}

async function startRace(lab: Lab, count: number, concurrency: number): Promise<Race> {
  const mesh = await startJobMesh(lab, 'mesh', { worker: { concurrency } });
  await startLeader(mesh);
  await startWorker(mesh);
  const spawnDirectly = await startDirectSpawner(lab);
  let rounds = 0;
  const round: Race['round'] = async (side) => {
    const starts = new Starts(lab, `${side}-${rounds++}`);
    const slotMs = Date.now() + NOTICE_MS;
    const job = { schedule: new Date(slotMs).toISOString(), script: starts.script };
    if (side === 'direct') await spawnDirectly(starts, Array<number>(count).fill(slotMs), concurrency);
    else
      await applyJobs(
        mesh,
        Array.from({ length: count }, (_, index) => [`job-${index}`, job]),
      );
    const started = await starts.all(count);
    if (side === 'ours') await untilIdle(mesh);
    const tookMs = Date.now() - slotMs;
    if (side === 'ours') await sleep(TIDYING_MS);
    return { latenessMs: latenessMs(started), tookMs };
  };
  return { mesh, round };
}
