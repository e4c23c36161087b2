import { sleep } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import { growHistory, historySessionId, MESSAGES_PER_SESSION } from '../history.ts';
import type { Lab } from '../lab.ts';
import { ask, practiceHome, startAgent, startMesh, type Mesh } from '../mesh.ts';
import { interleave, percentile, timeMs } from '../stats.ts';

const AGENTS = ['small', 'large'] as const;
const BYTES = { small: 100e6, large: 1e9 };
const STATUS_ROUNDS = 21;
const REPAIR_ROUNDS = 3;
const PING_EVERY_MS = 5;

export async function database(lab: Lab): Promise<Figure[]> {
  for (const agent of AGENTS) await growHistory(await practiceHome(lab, agent), BYTES[agent]);
  const mesh = await startMesh(lab);
  for (const agent of AGENTS) await startAgent(mesh, agent);

  const statusMs = await interleave(STATUS_ROUNDS, AGENTS, (agent) =>
    timeMs(async () => {
      const unread = (await ask(mesh, agent, 'status')).findings.find(({ code }) => code === 'sessions_unreadable');
      if (unread) throw new Error(unread.message);
    }),
  );

  const tripsMs = { rest: [] as number[], restart: [] as number[], 'kill-session': [] as number[] };
  for (let round = 0; round < REPAIR_ROUNDS; round++) {
    await pingDuring(mesh, tripsMs.rest, sleep(2000));
    await pingDuring(mesh, tripsMs.restart, ask(mesh, 'large', 'restart-gateway', { confirm: true, force: true }));
    const removal = ask(mesh, 'large', 'kill-session', { session_id: historySessionId(round) });
    const { messages_deleted: deleted } = await pingDuring(mesh, tripsMs['kill-session'], removal);
    if (deleted !== MESSAGES_PER_SESSION) throw new Error(`kill-session removed ${deleted} messages.`);
  }

  return [
    {
      name: '`status` on 1 GB',
      unit: 'ms',
      ours: statusMs.large,
      baseline: { name: 'on 100 MB', value: statusMs.small },
      goal: { of: 'ratio', is: 'at most', limit: 1.5 },
    },
    ...(['restart', 'kill-session'] as const).map((repair): Figure => ({
      name: `ping p99 during a ${repair} on 1 GB`,
      unit: 'ms',
      ours: percentile(tripsMs[repair], 99),
      baseline: { name: 'at rest', value: percentile(tripsMs.rest, 99) },
      goal: { of: 'value', is: 'below', limit: 50 },
    })),
  ];
}

/** Pings at a fixed rate. Waiting for each reply would let a long stall count as one slow ping. */
async function pingDuring<T>(mesh: Mesh, tripsMs: number[], work: Promise<T>): Promise<T> {
  const trips: Promise<number>[] = [];
  const timer = setInterval(() => {
    trips.push(timeMs(() => ask(mesh, 'large', 'ping')).catch(() => Infinity));
  }, PING_EVERY_MS);
  const result = await work.finally(() => clearInterval(timer));
  tripsMs.push(...(await Promise.all(trips)));
  return result;
}
