import { ownProgram } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import { fillStore } from '../jobs/fill.ts';
import { startJobMesh, startLeader, type JobMesh } from '../jobs/mesh.ts';
import type { Lab } from '../lab.ts';
import { interleave, timeMs } from '../stats.ts';

const JOBS = 50;
const RUNS_EACH = { small: 100, large: 1000 };
const SIZES = ['small', 'large'] as const;

interface Filled {
  mesh: JobMesh;
  names: string[];
  leader: number;
}

export async function history(lab: Lab): Promise<Figure[]> {
  const [small, large] = await Promise.all([startFilled(lab, RUNS_EACH.small), startFilled(lab, RUNS_EACH.large)]);
  const meshes = { small, large };
  const compare = async (
    name: string,
    rounds: number,
    measure: (filled: Filled) => Promise<number>,
  ): Promise<Figure> => {
    const tookMs = await interleave(rounds, SIZES, (size) => measure(meshes[size]));
    return {
      name: `${name}, 50,000 runs kept`,
      unit: 'ms',
      ours: tookMs.large,
      baseline: { name: '5,000 runs', value: tookMs.small },
    };
  };
  const goal = { of: 'ratio', is: 'at most', limit: 1.5 } as const;
  return [
    { ...(await compare('`cpr cron list`', 11, timeList)), goal },
    { ...(await compare('orchestrator start', 7, timeStart)), goal },
    await compare('nats-server start', 3, timeServerStart),
  ];
}

async function startFilled(lab: Lab, runsEach: number): Promise<Filled> {
  const mesh = await startJobMesh(lab, `runs-${runsEach}`);
  const names = await fillStore(mesh, JOBS, runsEach);
  const leader = await startLeader(mesh);
  const { runs } = await mesh.call('runs', { job: names[0] ?? '', limit: runsEach });
  if (runs.length !== runsEach) throw new Error(`The orchestrator reads ${runs.length} of a job's ${runsEach} runs.`);
  return { mesh, names, leader };
}

async function timeList({ mesh, names }: Filled): Promise<number> {
  let printed = '';
  const tookMs = await timeMs(
    async () => (printed = await mesh.lab.run([...ownProgram('cpr'), 'cron', 'list'], mesh.env)),
  );
  if (!names.every((name) => printed.includes(name))) throw new Error(`cpr cron list left out a job.\n${printed}`);
  return tookMs;
}

async function timeStart(filled: Filled): Promise<number> {
  await filled.mesh.lab.stop(filled.leader);
  return timeMs(async () => (filled.leader = await startLeader(filled.mesh)));
}

/** It takes no client until it has read its streams. */
async function timeServerStart({ mesh }: Filled): Promise<number> {
  await mesh.lab.stop(mesh.serverPid);
  return timeMs(async () => (mesh.serverPid = await mesh.startServer()));
}
