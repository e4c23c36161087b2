import type { Figure } from '../figure.ts';
import { startLeader } from '../jobs/mesh.ts';
import type { Lab } from '../lab.ts';
import { inLanes, startPeerMesh } from '../peers/mesh.ts';
import { interleave, timeMs } from '../stats.ts';

const ROUNDS = 900;
/** A prime, so that the fetches spread over the whole store, and none is of a task that was fetched before. */
const STRIDE = 7919;

export async function tasks(lab: Lab): Promise<Figure[]> {
  const [small, large] = await Promise.all([startFilled(lab, 1000), startFilled(lab, 10_000)]);
  const tookMs = await interleave(ROUNDS, ['small', 'large'], (size) => timeMs({ small, large }[size]));
  return [
    {
      name: 'fetching a task, 10,000 kept',
      unit: 'ms',
      ours: tookMs.large,
      baseline: { name: '1,000 tasks', value: tookMs.small },
      goal: { of: 'ratio', is: 'at most', limit: 1.5 },
    },
  ];
}

/** Returns what fetches one more task, from an orchestrator that has started since they were stored. */
async function startFilled(lab: Lab, count: number): Promise<() => Promise<void>> {
  const { mesh, leader, peers } = await startPeerMesh(lab, `tasks-${count}`);
  const ids: string[] = [];
  await inLanes(count, 20, async (index) => {
    const { task } = await peers.tell('rune', `Message ${index}`);
    ids[index] = (await peers.cancel(task)).task;
  });
  await lab.stop(leader);
  await startLeader(mesh);
  let index = 0;
  return async () => {
    index = (index + STRIDE) % count;
    const { messages } = await peers.task(ids[index] ?? '');
    if (messages[0]?.text !== `Message ${index}`) throw new Error(`Task ${index} came back as another.`);
  };
}
