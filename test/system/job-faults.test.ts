import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { IN_CONTAINER, requireNamespaces } from '../support/namespaces.ts';
import { eventually, scratch, write } from '../support/scratch.ts';

const PATIENT_MS = 120_000;

/** A job that is due every second, and keeps its own record of the slots that it started. */
async function ticking({ size = 1 as 1 | 3, tail = '' } = {}) {
  const mesh = await jobMesh({ size, config: { orchestrator: { lease: '2s', lost_after: '5s' } } });
  const record = write(join(mesh.user.home, 'starts'), '');
  const job = { schedule: 'every 1s', script: `echo "$CPR_SLOT" >> ${record}; ${tail}` };
  await mesh.apply({ beat: job });
  const starts = () => readFileSync(record, 'utf8').split('\n').filter(Boolean);
  const moreStarts = (count = 3) => {
    const wanted = starts().length + count;
    return eventually(() => expect(starts().length).toBeGreaterThanOrEqual(wanted), PATIENT_MS);
  };

  /** Holds the history against the script's record, and returns it, oldest first. */
  const verify = async () => {
    await moreStarts();
    await eventually(() => mesh.call('pause', { job: 'beat' }), PATIENT_MS);
    const runs = await eventually(async () => {
      const all = (await mesh.runsOf('beat')).reverse();
      expect(all.filter(({ outcome }) => outcome === 'pending' || outcome === 'running')).toEqual([]);
      return all;
    }, PATIENT_MS);
    expect(starts()).toEqual([...new Set(starts())]);
    let nextMs = Date.parse(runs[0].slot);
    for (const run of runs) {
      expect(Date.parse(run.slot), 'each slot has one record').toBe(nextMs);
      nextMs = Date.parse(run.until ?? run.slot) + 1000;
    }
    const slotsThat = (...outcomes: string[]) =>
      runs.filter(({ outcome }) => outcomes.includes(outcome)).map(({ slot }) => slot);
    expect(slotsThat('ok', 'lost')).toEqual(expect.arrayContaining(starts()));
    expect(starts()).toEqual(expect.arrayContaining(slotsThat('ok')));
    return runs;
  };
  await moreStarts(1);
  return { ...mesh, job, starts, moreStarts, verify };
}

test('the leader is killed, and then the standby is stopped', async () => {
  const mesh = await ticking();
  const second = await mesh.startOrchestrator();
  mesh.orchestrator.child.kill('SIGKILL');
  await second.printed('Leading');
  await mesh.moreStarts();
  const third = await mesh.startOrchestrator();
  second.child.kill('SIGTERM');
  await third.printed('Leading');
  await mesh.verify();
});

test('the leader is frozen past its lease, and wakes', async () => {
  const mesh = await ticking();
  const standby = await mesh.startOrchestrator();
  mesh.orchestrator.child.kill('SIGSTOP');
  await standby.printed('Leading');
  await mesh.moreStarts();
  mesh.orchestrator.child.kill('SIGCONT');
  await mesh.orchestrator.printed('Standing by');
  expect((await mesh.verify()).filter(({ outcome }) => outcome === 'lost')).toEqual([]);
});

test("a standby in a container with the leader's host name does not take it for dead", async (context) => {
  requireNamespaces(IN_CONTAINER, context);
  const mesh = await ticking();
  const standby = mesh.user.start([...IN_CONTAINER, ...ownProgram('orchestrator')]);
  await standby.printed('Answering calls');
  await mesh.moreStarts();
  expect(standby.output.stderr + standby.output.stdout).not.toContain('Leading');
  mesh.orchestrator.child.kill('SIGKILL');
  await standby.printed('Leading');
  await mesh.verify();
});

/** Has the next run wait until the returned function is called. */
async function heldRun(mesh: Awaited<ReturnType<typeof ticking>>, folder: string) {
  writeFileSync(join(folder, 'hold'), '');
  await eventually(() => expect(existsSync(join(folder, 'held'))).toBe(true), PATIENT_MS);
  return { slot: mesh.starts().at(-1), release: () => writeFileSync(join(folder, 'go'), '') };
}
const holding = (folder: string) =>
  `cd ${folder}; if [ -e hold ]; then mv hold held; until [ -e go ]; do sleep 0.05; done; touch done; fi`;

test('the worker is killed in the middle of a run', async () => {
  const folder = scratch();
  const mesh = await ticking({ tail: holding(folder) });
  const { slot } = await heldRun(mesh, folder);
  mesh.worker.child.kill('SIGKILL');
  await eventually(
    async () => expect((await mesh.runsOf('beat')).find((run) => run.slot === slot)?.outcome).toBe('lost'),
    PATIENT_MS,
  );
  await mesh.startWorker();
  expect((await mesh.verify()).filter(({ outcome }) => outcome === 'lost')).toMatchObject([{ slot }]);
});

test('the server is restarted, and a result finished meanwhile arrives later', async () => {
  const folder = scratch();
  const mesh = await ticking({ tail: holding(folder) });
  const { slot, release } = await heldRun(mesh, folder);
  await mesh.store.servers[0].stop();
  release();
  await eventually(() => expect(existsSync(join(folder, 'done'))).toBe(true));
  await mesh.store.restart();
  expect((await mesh.verify()).find((run) => run.slot === slot)?.outcome).toBe('ok');
});

test('each server of three is killed in turn', async () => {
  const mesh = await ticking({ size: 3 });
  await mesh.startOrchestrator();
  await eventually(async () => expect((await mesh.call('status', {})).replicas).toBe(3));
  for (const index of [0, 1, 2]) {
    await mesh.store.servers[index].stop();
    await mesh.moreStarts();
    await mesh.store.restart(index);
    await mesh.moreStarts();
  }
  await mesh.verify();
});

test("the orchestrator's clock steps an hour ahead, and then back by some seconds", async () => {
  const mesh = await ticking();
  const offsetFile = write(join(mesh.user.home, 'offset'), '0');
  const clock = write(
    join(mesh.user.home, 'clock.mjs'),
    `import { readFileSync } from 'node:fs';
     const now = Date.now;
     let offsetMs = 0;
     process.on('SIGUSR2', () => (offsetMs = Number(readFileSync(${JSON.stringify(offsetFile)}, 'utf8'))));
     Date.now = () => now() + offsetMs;`,
  );
  const stepped = await mesh.startOrchestrator({ NODE_OPTIONS: `--import=${pathToFileURL(clock).href}` });
  mesh.orchestrator.child.kill('SIGTERM');
  await stepped.printed('Leading');
  for (const offsetMs of [3_600_000, 3_595_000]) {
    writeFileSync(offsetFile, String(offsetMs));
    stepped.child.kill('SIGUSR2');
    await mesh.moreStarts();
  }
  expect((await mesh.verify()).filter(({ slots = 1 }) => slots > 3000)).toMatchObject([{ outcome: 'missed' }]);
});

test('a change is applied as each slot comes due', async () => {
  const mesh = await ticking();
  await mesh.startOrchestrator();
  const wanted = mesh.starts().length + 5;
  for (let change = 0; mesh.starts().length < wanted; change++)
    await mesh.apply({ beat: { ...mesh.job, env: { CHANGE: String(change) } } });
  await mesh.verify();
});
