import type { Fleet } from '@agent-cpr/client';
import { ownProgram, sleep } from '@agent-cpr/proc';
import { simulateAgents, simulatedName } from '../crowd.ts';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { startAgent, startMesh } from '../mesh.ts';
import { interleave, median, timeMs } from '../stats.ts';
import { cpuMs, medianRssMib } from '../usage.ts';

const SIZES = { small: 100, large: 1000 };
const DAEMONS = ['rune', 'clomp', 'mink'];
const ROUNDS = 11;
const WATCHED_MS = 60_000;

interface Crowd {
  url: string;
  pids: number[];
  agents: number;
}

export async function fleet(lab: Lab): Promise<Figure[]> {
  const crowds = { small: await startCrowd(lab, SIZES.small), large: await startCrowd(lab, SIZES.large) };
  const { small, large } = crowds;
  const minute = Promise.all([cpuMsPerMinute(small), cpuMsPerMinute(large)]);
  const tookMs = await interleave(ROUNDS, ['small', 'large'], (size) => timeFleet(lab, crowds[size]));
  const [smallCpuMs, largeCpuMs] = await minute;
  const among100 = (value: number): Figure['baseline'] => ({ name: '100 agents', value });
  return [
    {
      name: '`cpr fleet`, 1,000 agents',
      unit: 'ms',
      ours: tookMs.large,
      baseline: among100(tookMs.small),
      goal: { of: 'ratio', is: 'at most', limit: 3 },
    },
    {
      name: 'daemon RSS among 1,000 agents',
      unit: 'MiB',
      ours: medianRssMib(large.pids),
      baseline: among100(medianRssMib(small.pids)),
      goal: { of: 'excess', is: 'at most', limit: 1 },
    },
    {
      name: 'daemon CPU a minute among 1,000 agents',
      unit: 'ms',
      ours: largeCpuMs,
      baseline: among100(smallCpuMs),
      goal: { of: 'ratio', is: 'at most', limit: 1.2 },
    },
  ];
}

/** A server of its own, simulated agents, and real daemons that each watch two of them. */
async function startCrowd(lab: Lab, size: number): Promise<Crowd> {
  const mesh = await startMesh(lab);
  await simulateAgents(mesh, size);
  const settings = { watch: { heal: true }, peers: { [simulatedName(0)]: {}, [simulatedName(1)]: {} } };
  const daemons = await Promise.all(DAEMONS.map((name) => startAgent(mesh, `${name}-${size}`, settings)));
  const crowd = { url: mesh.url, pids: daemons.map(({ pid }) => pid), agents: size + daemons.length };
  await lab.waitFor('every agent to be well', () => timeFleet(lab, crowd));
  return crowd;
}

async function timeFleet(lab: Lab, { url, agents }: Crowd): Promise<number> {
  let printed = '';
  const tookMs = await timeMs(
    async () => (printed = await lab.run([...ownProgram('cpr'), 'fleet', '--json', '--nats', url])),
  );
  const shown = (JSON.parse(printed) as Fleet).agents.length;
  if (shown !== agents) throw new Error(`cpr fleet showed ${shown} of ${agents} agents.`);
  return tookMs;
}

async function cpuMsPerMinute({ pids }: Crowd): Promise<number> {
  const before = pids.map(cpuMs);
  await sleep(WATCHED_MS);
  return (median(pids.map((pid, at) => cpuMs(pid) - (before[at] ?? 0))) * 60_000) / WATCHED_MS;
}
