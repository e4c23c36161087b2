import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { expect, test } from 'vitest';
import { bridgeMesh } from '../support/bridge.ts';
import { jobMesh, type JobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually, scratch, write } from '../support/scratch.ts';
import { textOf } from '../worker/support.ts';

/** Copies the server's folder, and puts a copy back. Without one, the server comes back empty. */
function disk({ store, connection }: Pick<JobMesh, 'store' | 'connection'>) {
  const [folder] = store.folders;
  const whileDown = async (change: () => unknown) => {
    await store.servers[0].stop();
    await change();
    await store.restart();
    await eventually(() => callOrchestrator(connection, 'operator', 'status', {}, 500));
  };
  const copy = async () => {
    const saved = scratch();
    await whileDown(() => cpSync(folder, saved, { recursive: true }));
    return saved;
  };
  const putBack = (saved = scratch(), meanwhile = (): unknown => undefined) =>
    whileDown(() => {
      rmSync(folder, { recursive: true });
      cpSync(saved, folder, { recursive: true });
      return meanwhile();
    });
  return { copy, putBack };
}

/** A mesh whose services share a wall clock that the test can put forward. */
async function meshWithClock() {
  const user = account();
  const offset = write(join(user.home, 'offset'), '0');
  const shift = `const { readFileSync } = require('node:fs'), Real = Date;
let offsetMs = 0;
const now = () => Real.now() + (offsetMs = Number(readFileSync(${JSON.stringify(offset)}, 'utf8')) || offsetMs);
globalThis.Date = new Proxy(Real, {
  construct: (_, args) => new Real(...(args.length ? args : [now()])),
  get: (_, key) => (key === 'now' ? now : Real[key]),
});`;
  Object.assign(user.env, { NODE_OPTIONS: `--require ${write(join(user.home, 'clock.cjs'), shift)}` });
  const mesh = await jobMesh({ user });
  const log = join(user.home, 'starts');
  const noting: Job = { script: `echo $CPR_RUN >> ${log}`, schedule: 'every 20s', catch_up: 'all', overlap: 'queue' };
  const starts = () => textOf(log).split('\n').filter(Boolean);
  const atRest = (job: string, count: number) =>
    eventually(async () => {
      const runs = await mesh.runsOf(job);
      expect(runs.length).toBeGreaterThanOrEqual(count);
      expect(runs.map(({ outcome }) => outcome).join()).not.toMatch(/pending|running/);
      return runs.reverse();
    });
  return { ...mesh, noting, starts, atRest, setClock: (aheadMs: number) => write(offset, `${aheadMs}`) };
}

const SLOTS_IN_TWO_MINUTES = 6;
const kill = ({ child, ended }: JobMesh['orchestrator']) => (child.kill('SIGKILL'), ended);

test.each(['stay up', 'lose power too'])(
  'a store that goes back two minutes starts no slot twice, when the services %s',
  async (services) => {
    const mesh = await meshWithClock();
    const { noting, starts, atRest, setClock } = mesh;
    const { copy, putBack } = disk(mesh);
    const tries = join(mesh.user.home, 'tries');
    const failsOnce = {
      ...noting,
      script: `echo >> ${tries}; [ $(wc -l < ${tries}) = 2 ]`,
      schedule: 'every 2m',
      retries: 3,
    };
    await mesh.apply({ plain: noting, retried: { ...noting, retries: 3 }, 'fails-once': failsOnce });
    const saved = await copy();
    setClock(120_000);
    const slots = async (job: string) => (await atRest(job, SLOTS_IN_TWO_MINUTES)).slice(0, SLOTS_IN_TWO_MINUTES);
    const before = [...(await slots('plain')), ...(await slots('retried'))];
    expect(starts()).toEqual(expect.arrayContaining(before.map(({ run }) => run)));
    expect(await atRest('fails-once', 1)).toMatchObject([{ outcome: 'ok' }]);

    const haveFailed = services === 'lose power too';
    await putBack(saved, async () => {
      if (!haveFailed) return;
      await Promise.all([kill(mesh.worker), kill(mesh.orchestrator)]);
      void mesh.startOrchestrator().catch(() => undefined);
    });
    if (haveFailed) await mesh.startWorker();
    const after = [...(await slots('plain')), ...(await slots('retried'))];
    expect(starts()).toEqual([...new Set(starts())]);
    expect(after).toMatchObject(
      before.map(({ run }) => ({ run, outcome: 'lost', reason: expect.stringContaining('not started again') })),
    );
    expect(await atRest('fails-once', 1)).toMatchObject([{ outcome: 'lost' }]);
    expect(textOf(tries)).toBe('\n\n');

    // They were no failures of the job, so it does not back off.
    setClock(140_000);
    for (const job of ['plain', 'retried'])
      await eventually(async () => expect((await atRest(job, 1)).at(-1)).toMatchObject({ outcome: 'ok' }));
    expect(await mesh.runsOf('plain')).not.toContainEqual(expect.objectContaining({ outcome: 'skipped' }));
  },
);

test('an orchestrator forgets what the store has lost, though others have written past it since', async () => {
  const mesh = await jobMesh({ worker: false });
  const { copy, putBack } = disk(mesh);
  const job = { script: 'true', schedule: 'every 30d' };
  await mesh.apply({ kept: job });
  const saved = await copy();
  await mesh.apply({ lost: job });
  mesh.orchestrator.child.kill('SIGSTOP');
  const other = mesh.store.servers[0];
  await other.stop();
  const back = putBack(saved);
  await eventually(() => expect(mesh.store.servers[0]).not.toBe(other));
  for (let writes = 0; writes < 100; writes++)
    await eventually(() => mesh.connection.request('store.state.later.release', '{}'));
  mesh.orchestrator.child.kill('SIGCONT');
  await back;
  expect((await mesh.call('list', {})).jobs.map(({ name }) => name)).toEqual(['kept']);
});

test('an emptied store has no jobs, and a backup from before starts no slot twice', async () => {
  const mesh = await meshWithClock();
  const { user, noting, starts, atRest, setClock } = mesh;
  const backup = join(user.home, 'backup.jsonl');
  await mesh.apply({ plain: noting });
  expect(await user.cpr('backup', backup)).toMatchObject({ status: 0 });
  setClock(120_000);
  const before = (await atRest('plain', SLOTS_IN_TWO_MINUTES)).slice(0, SLOTS_IN_TWO_MINUTES);

  await disk(mesh).putBack();
  expect((await mesh.call('list', {})).jobs).toEqual([]);
  expect(await user.cpr('restore', backup)).toMatchObject({ status: 0 });
  const after = (await atRest('plain', SLOTS_IN_TWO_MINUTES)).slice(0, SLOTS_IN_TWO_MINUTES);
  expect(after).toMatchObject(before.map(({ run }) => ({ run, outcome: 'lost' })));
  expect(starts()).toEqual([...new Set(starts())]);
});

test('a message that has had its turn gets no second one, whether the store has lost its answer or all of it', async () => {
  const mesh = await bridgeMesh();
  const { copy, putBack } = disk(mesh);
  const user = account();
  const start = () => mesh.startBridge('clomp', { backend: { command: 'sh' } }, { user });
  const send = (id: string) => eventually(() => mesh.send('clomp', `echo ${id} >> turns`, { id }));
  const end = async (id: string) => mesh.atRest((await send(id)).task);
  const REFUSED = { state: 'failed', reason: expect.stringContaining('has had its turn') };
  await (await start()).kill();
  await send('queued');
  const saved = await copy();
  const bridge = await start();
  for (const id of ['queued', 'later']) expect((await end(id)).state).toBe('completed');

  await putBack(saved);
  for (const id of ['queued', 'later']) expect(await end(id)).toMatchObject(REFUSED);
  await putBack(undefined, bridge.kill);
  await start();
  expect(await end('later')).toMatchObject(REFUSED);
  expect((await end('new')).state).toBe('completed');
  expect(readFileSync(join(user.env.CPR_HOME, 'turns'), 'utf8')).toBe('queued\nlater\nnew\n');
});
