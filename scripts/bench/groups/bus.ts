import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { teamSubjects } from '@agent-cpr/calls';
import { callerSettings, loadConfig, OPERATOR } from '@agent-cpr/config';
import { ownProgram, sleep } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { BusEngine, projectKey } from '@agent-cpr/teams';
import type { Ask } from '../../../packages/teams/src/a2a/bus-client.ts';
import { workerFolder } from '../../../services/worker/src/worker.ts';
import { busClient } from '../bus-client.ts';
import type { Figure } from '../figure.ts';
import { startJobMesh, startLeader, startWorker, type JobMesh } from '../jobs/mesh.ts';
import type { CommandLine, Lab } from '../lab.ts';
import { interleave, percentile, timeMs } from '../stats.ts';

const HISTORY = { short: 2000, long: 20_000 };
const AGENTS = ['alice', 'bob', 'carol', 'dave'];
const CLAIMS = 1000;
const WAKE_UPS = 500;

export async function bus(lab: Lab): Promise<Figure[]> {
  const mesh = await startJobMesh(lab, 'mesh');
  for (const [project, messages] of Object.entries({ fresh: 0, ...HISTORY })) await fill(mesh, project, messages);
  await startLeader(mesh);
  await startWorker(mesh);
  return [await wholeSend(mesh), ...(await wakeUp(mesh)), await claims(mesh), await recvWithHistory(mesh)];
}

/** Written straight to the worker's folder, all of it read by bob. */
async function fill({ env }: JobMesh, project: string, messages: number): Promise<void> {
  const folder = join(workerFolder(await loadConfig({}, env)), 'buses');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const engine = await BusEngine.open(join(folder, `project-${projectKey(project)}.db`), project, OPERATOR);
  const caller = { login: OPERATOR };
  engine.context(OPERATOR).store.atomically(() => {
    for (const id of AGENTS) engine.run('register', { id }, caller);
    for (let count = 0; count < messages; count++) {
      const { id } = engine.run(
        'send',
        { from: 'alice', to: count % 2 ? 'bob' : 'all', body: 'x'.repeat(200) },
        caller,
      );
      engine.run('confirm', { as: 'bob', reader: 'filler', ids: [id] }, caller);
    }
  });
  engine.close();
}

/** The client of `a2a`, on a connection of its own. */
async function connect({ lab, env }: JobMesh, project: string): Promise<Ask> {
  const connection = await connectBus(callerSettings(await loadConfig({}, env)), { label: 'bench' });
  lab.onClose(() => connection.close());
  return busClient(connection, teamSubjects.bus(projectKey(project), OPERATOR), project);
}

async function wholeSend({ lab, env }: JobMesh): Promise<Figure> {
  const commands: Record<'send' | 'node', CommandLine> = {
    send: [...ownProgram('cpr'), 'a2a', 'send', 'carol', 'hello', '--from', 'alice', '--project', 'fresh'],
    node: [process.execPath, '-e', ''],
  };
  const tookMs = await interleave(41, ['send', 'node'], (side) => timeMs(() => lab.run(commands[side], env)));
  return {
    name: '`cpr a2a send` with an nkey',
    unit: 'ms',
    ours: tookMs.send,
    baseline: { name: "`node -e ''`", value: tookMs.node },
    goal: { of: 'ratio', is: 'at most', limit: 3 },
  };
}

/** Takes bob's one message, and returns when it arrived. */
async function receiveOne(ask: Ask, wait_ms: number): Promise<number> {
  const reader = randomUUID();
  const { items } = await ask('recv', { as: 'bob', reader, wait_ms });
  const atMs = performance.now();
  if (items.length !== 1) throw new Error(`bob got ${items.length} messages, not one.`);
  await ask('confirm', { as: 'bob', reader, ids: items.map(({ id }) => id) });
  return atMs;
}

async function wakeUp(mesh: JobMesh): Promise<Figure[]> {
  const [alice, bob] = [await connect(mesh, 'fresh'), await connect(mesh, 'fresh')];
  const tookMs: number[] = [];
  while (tookMs.length < WAKE_UPS) {
    const woken = receiveOne(bob, 5000);
    // The worker takes one connection's requests in order, so bob is waiting by the time this is answered.
    await bob('list', {});
    await sleep(2);
    const sentMs = performance.now();
    await alice('send', { from: 'alice', to: 'bob', body: 'wake up' });
    tookMs.push((await woken) - sentMs);
  }
  const name = "send to a waiting reader's wake-up";
  return [
    { name: `${name}, p50`, unit: 'ms', ours: percentile(tookMs, 50), goal: { of: 'value', is: 'below', limit: 5 } },
    { name: `${name}, p99`, unit: 'ms', ours: percentile(tookMs, 99) },
  ];
}

async function claims(mesh: JobMesh): Promise<Figure> {
  const lead = await connect(mesh, 'fresh');
  const rivals = await Promise.all(AGENTS.map(async (as) => ({ as, ask: await connect(mesh, 'fresh') })));
  const lost = (error: unknown): [] => {
    if (!messageOf(error).includes('already assigned')) throw error;
    return [];
  };
  let withOneWinner = 0;
  for (let round = 0; round < CLAIMS; round++) {
    const { id } = await lead('task-create', { title: `task ${round}` });
    const results = await Promise.all(rivals.map(({ as, ask }) => ask('task-claim', { id, as }).catch(lost)));
    if (results.flat().length === 1) withOneWinner += 1;
  }
  return {
    name: 'of 1,000 contested claims, those with one winner',
    unit: '',
    ours: withOneWinner,
    goal: { of: 'value', is: 'at least', limit: CLAIMS },
  };
}

async function recvWithHistory(mesh: JobMesh): Promise<Figure> {
  const asks = { short: await connect(mesh, 'short'), long: await connect(mesh, 'long') };
  const tookMs = await interleave(300, ['short', 'long'], async (side) => {
    await asks[side]('send', { from: 'alice', to: 'bob', body: 'one more' });
    return timeMs(() => receiveOne(asks[side], 0));
  });
  return {
    name: '`recv` and its confirmation, 20,000 messages kept',
    unit: 'ms',
    ours: tookMs.long,
    baseline: { name: '2,000 messages', value: tookMs.short },
    goal: { of: 'ratio', is: 'at most', limit: 1.5 },
  };
}
