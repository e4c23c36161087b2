import { randomUUID } from 'node:crypto';
import type { Figure } from '../figure.ts';
import { startJobMesh } from '../jobs/mesh.ts';
import type { Lab } from '../lab.ts';
import { programOf, startPeerMesh } from '../peers/mesh.ts';
import { interleave, timeMs } from '../stats.ts';

const ROUNDS = 1000;
const TEXT = 'Is the backup done, and how much room is left on the disk?';

export async function ask(lab: Lab): Promise<Figure[]> {
  const [{ mesh, peers }, bare] = await Promise.all([startPeerMesh(lab, 'mesh'), startJobMesh(lab, 'bare')]);
  lab.start(await programOf(lab, 'instant-bridge'), mesh.env);
  lab.start(await programOf(lab, 'one-write'), bare.env);
  const sides = {
    ours: async (): Promise<void> => {
      const { state, answer } = await peers.ask('rune', TEXT);
      if (answer !== `Read: ${TEXT}`) throw new Error(`An ask is ${state}, without its answer.`);
    },
    bare: () => bare.call('send-task', { to: 'rune', id: randomUUID(), text: TEXT }),
  };
  await lab.waitFor('the bare responder', sides.bare);
  await lab.waitFor('the bridge', async () => (await peers.list()).some(({ state }) => state === 'up'));
  const tookMs = await interleave(ROUNDS, ['ours', 'bare'], (side) => timeMs(sides[side]));
  return [
    {
      name: `ask with an instant backend, p50${mesh.syncsEveryWrite ? ', every write synced' : ''}`,
      unit: 'ms',
      ours: tookMs.ours,
      baseline: { name: 'a request with one stored write', value: tookMs.bare },
      goal: { of: 'ratio', is: 'at most', limit: 4 },
    },
  ];
}
