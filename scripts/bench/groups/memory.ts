import { sleep } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { startInitialisedAgent } from '../mesh.ts';
import { sendPings } from '../pings.ts';
import { medianRssMib } from '../usage.ts';

const AGENTS = ['rune', 'clomp', 'mink'] as const;
/** V8 starts to compile hot functions after about half a minute, so a shorter wait would read too low. */
const IDLE_MS = 60_000;
/** Fits into that wait as many checks as the default rate makes in over an hour. */
const HURRIED = { watch: { every: '50ms' } };
const IN_FLIGHT = 64;

export async function memory(lab: Lab): Promise<Figure[]> {
  const empties = AGENTS.map(() => lab.start([process.execPath, '-e', 'setInterval(() => {}, 1e9)']));
  const agents = await Promise.all(AGENTS.map(async (name) => ({ name, ...(await startInitialisedAgent(lab, name)) })));
  const daemons = agents.map(({ pid }) => pid);
  const hurried = await startInitialisedAgent(lab, 'hurried', HURRIED);
  await sleep(IDLE_MS);
  const [empty, idle, aged] = [medianRssMib(empties), medianRssMib(daemons), medianRssMib([hurried.pid])];

  const rssAfter = async (pings: number): Promise<number> => {
    for (const { mesh, name } of agents) await sendPings(mesh, name, pings, IN_FLIGHT);
    return medianRssMib(daemons);
  };
  const early = await rssAfter(100_000);
  const late = await rssAfter(900_000);
  const overEmpty = {
    unit: 'MiB',
    baseline: { name: 'empty Node', value: empty },
    goal: { of: 'excess', is: 'at most', limit: 15 },
  } as const;
  return [
    { ...overEmpty, name: 'daemon RSS, idle', ours: idle },
    { ...overEmpty, name: 'daemon RSS, idle, checking every 50 ms', ours: aged },
    {
      name: 'daemon RSS after 1,000,000 pings',
      unit: 'MiB',
      ours: late,
      baseline: { name: 'after 100,000', value: early },
      goal: { of: 'excess', is: 'at most', limit: 2 },
    },
  ];
}
