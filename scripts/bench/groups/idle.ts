import { sleep } from '@agent-cpr/proc';
import { startDormantMesh } from '../../soak/dormant.ts';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { cpuMs, endedChildrenCpuMs } from '../usage.ts';

/** Until the collector and the compiler have dealt with the start. */
const SETTLE_MS = 180_000;
const WATCH_MS = 60_000;

export async function idle(lab: Lab): Promise<Figure[]> {
  const { pids, modelCalls, wake } = await startDormantMesh(lab);
  const usedMs = (pid: number): number => cpuMs(pid) + endedChildrenCpuMs(pid);
  await sleep(SETTLE_MS);
  const before = Object.entries(pids).map(([name, pid]) => ({ name, pid, ms: usedMs(pid) }));
  await sleep(WATCH_MS);
  const shares = before.map(({ name, pid, ms }): Figure => {
    return { name: `idle CPU, ${name}`, unit: '%', ours: (100 * (usedMs(pid) - ms)) / WATCH_MS };
  });
  const { agentStarts, chatMessages } = await modelCalls();
  await wake();
  if (Object.values(await modelCalls()).includes(0)) throw new Error('A call to a model was not counted.');
  const sumOf = (figures: Figure[]): number => figures.reduce((sum, { ours }) => sum + ours, 0);
  return [
    {
      ...{ name: 'idle CPU, the server and one of each service', unit: '%' },
      ours: sumOf(shares.filter(({ name }) => !name.includes("clomp's daemon"))),
      goal: { of: 'value', is: 'below', limit: 1 },
    },
    { name: "idle CPU, the same with a second host's daemon", unit: '%', ours: sumOf(shares) },
    ...shares,
    {
      ...{ name: 'model calls of an idle mesh', unit: '', ours: agentStarts + chatMessages },
      goal: { of: 'value', is: 'at most', limit: 0 },
    },
  ];
}
