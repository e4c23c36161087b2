import { randomUUID } from 'node:crypto';
import { calls, ticketInbox, type Order, type RunResult } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { jobMesh, type JobMesh } from '../support/jobs.ts';
import { startNats } from '../support/nats.ts';
import { pager } from '../support/pager.ts';
import { account } from '../support/processes.ts';
import { eventually } from '../support/scratch.ts';

const HOURLY = { schedule: 'every 3600s', script: 'true' };

/** Plays the worker's side by hand. */
function byHand({ call }: JobMesh, name = 'rune') {
  const claim = async (job: string, token = randomUUID()) => {
    const { order } = calls.claim.result.parse(await call('claim', { job, token }, name));
    return order && { ...order, token };
  };
  const finish = ({ job, run, number, token }: Order & { token: string }, more: Partial<RunResult> = {}) =>
    call(
      'finish',
      {
        job,
        run,
        number,
        token,
        outcome: 'ok',
        ended_at: new Date().toISOString(),
        cost_usd: 0,
        output: '',
        quiet: true,
        ...more,
      },
      name,
    );
  return { claim, finish };
}

test('apply is idempotent, shows what changes, and takes all of a set or none', async () => {
  const { call, apply } = await jobMesh({ worker: false });
  const jobs = { a: HOURLY, b: { script: 'true', after: ['a'] } };
  expect(calls.apply.result.parse(await apply(jobs)).counts).toMatchObject({ added: 2 });
  const { next_at: nextAt } = calls.show.result.parse(await call('show', { job: 'a' }));
  expect((await apply(jobs)).counts).toEqual({ added: 0, changed: 0, removed: 0, unchanged: 2 });

  await expect(apply({ c: HOURLY, d: { script: 'true', after: ['nope'] } })).rejects.toMatchObject({
    code: 'bad_request',
    message: expect.stringContaining('nope'),
  });
  await expect(call('remove', { job: 'a' })).rejects.toThrow('depends on a');
  await call('apply', { jobs: { c: HOURLY }, dry_run: true });
  expect((await call('export', {})).jobs).toEqual(jobs);

  await call('pause', { job: 'b' });
  const changed = await apply({ ...jobs, a: { ...HOURLY, script: 'false' } });
  expect(changed.changes).toMatchObject([
    { name: 'a', change: 'changed', fields: [{ key: 'script', before: 'true', after: 'false' }] },
  ]);
  expect(calls.list.result.parse(await call('list', {})).jobs).toMatchObject([
    { next_at: nextAt },
    { state: 'paused' },
  ]);
});

test('a set too large for one message is applied whole, and concurrent changes through two orchestrators all hold', async () => {
  const mesh = await jobMesh({ worker: false });
  await mesh.startOrchestrator();
  const part = (prefix: string) =>
    Object.fromEntries(
      Array.from({ length: 30 }, (_, index) => [`${prefix}${index}`, { ...HOURLY, script: `# ${'x'.repeat(15_000)}` }]),
    );
  const staged = await Promise.all(
    ['a', 'b', 'c'].map(async (prefix) => (await mesh.call('stage', { jobs: part(prefix) })).staged),
  );
  expect((await mesh.call('apply', { jobs: {}, staged })).counts.added).toBe(90);
  await Promise.all(['p', 'q', 'r', 's'].map((name) => mesh.apply({ [name]: HOURLY })));
  await mesh.call('remove', { job: 'a3' });
  for (let round = 0; round < 4; round++) expect((await mesh.call('status', {})).jobs.total).toBe(93);
});

test('of twenty claims through two orchestrators one wins, and its token gets the same run again', async () => {
  const mesh = await jobMesh({ worker: false });
  await mesh.startOrchestrator();
  await mesh.apply({ a: HOURLY, pinned: { ...HOURLY, host: 'clomp' } });
  const worker = byHand(mesh);
  const [first, retry] = [await mesh.call('run', { job: 'a', id: 'x' }), await mesh.call('run', { job: 'a', id: 'x' })];
  const won = (await Promise.all(Array.from({ length: 20 }, () => worker.claim('a')))).filter(
    (order) => order !== null,
  );
  expect([won.length, retry.run, await worker.claim('a', won[0].token)]).toEqual([1, first.run, won[0]]);

  expect(await byHand(mesh, 'clomp').finish(won[0])).toEqual({ stored: false });
  expect([
    await worker.finish(won[0], { output: 'hello' }),
    await worker.finish(won[0], { outcome: 'failed' }),
  ]).toEqual([{ stored: true }, { stored: false }]);
  expect(calls.output.result.parse(await mesh.call('output', { job: 'a' }))).toMatchObject({
    run: { outcome: 'ok', by: 'operator' },
    output: 'hello',
  });
  await mesh.call('run', { job: 'pinned' });
  expect(await worker.claim('pinned')).toBeNull();
});

test('a run whose worker vanished is lost and alerts, and a late result corrects it once', async () => {
  const phone = await pager();
  const mesh = await jobMesh({ worker: false, config: { ...phone.config, orchestrator: { lost_after: '3s' } } });
  await mesh.apply({ a: { ...HOURLY, retries: 2 } });
  await mesh.call('run', { job: 'a' });
  const worker = byHand(mesh);
  const order = (await worker.claim('a'))!;
  await eventually(async () => expect(await mesh.runsOf('a')).toMatchObject([{ outcome: 'lost', cost_usd: null }]));
  // Once it has left the job's state for the history.
  await eventually(async () =>
    expect(
      (await mesh.call('backup', {})).records.find(({ subject }) => subject === 'store.state.job.a')?.data,
    ).toContain('"runs":[]'),
  );
  expect([await worker.finish(order), await worker.finish(order, { outcome: 'failed' })]).toEqual([
    { stored: true },
    { stored: false },
  ]);
  expect(await mesh.runsOf('a')).toMatchObject([{ outcome: 'ok', attempts: 1 }]);
  await eventually(() =>
    expect(phone.alerts.map(({ title }) => title)).toEqual(['Job a was lost on rune', 'Job a works again']),
  );
});

test('an agent changes only its own jobs, on its own host, and only where allow says so', async () => {
  const { call } = await jobMesh({
    worker: false,
    config: { allow: { operator: 'all', clomp: ['own-jobs'], alto: ['recovery'] } },
  });
  const codeOf = (work: Promise<unknown>) =>
    work.then(
      () => 'ok',
      ({ code }) => code,
    );
  await call('apply', { jobs: { boss: HOURLY } });
  const outcomes = [
    await codeOf(call('apply', { jobs: { mine: HOURLY } }, 'clomp')),
    await codeOf(call('apply', { jobs: { x: HOURLY } }, 'alto')),
    await codeOf(call('apply', { jobs: { boss: HOURLY } }, 'clomp')),
    await codeOf(call('run', { job: 'boss' }, 'clomp')),
    await codeOf(call('apply', { jobs: { x: { ...HOURLY, host: 'rune' } } }, 'clomp')),
    await codeOf(call('apply', { jobs: { x: { ...HOURLY, run_as: 'root' } } }, 'clomp')),
    await codeOf(call('halt', {}, 'clomp')),
    await codeOf(call('backup', {}, 'clomp')),
  ];
  expect(outcomes).toEqual(['ok', ...Array(7).fill('forbidden')]);
  await call('apply', { jobs: { other: HOURLY }, prune: true }, 'clomp');
  expect((await call('list', {}, 'alto')).jobs).toMatchObject([
    { name: 'boss', owner: 'operator' },
    { name: 'other', owner: 'clomp', host: 'clomp' },
  ]);
  await eventually(async () =>
    expect((await call('events', {})).events).toContainEqual(
      expect.objectContaining({ command: 'halt', sender: 'clomp', outcome: 'forbidden' }),
    ),
  );
});

test("bad calls get a coded error, and one with another's reply subject does nothing", async () => {
  const { connection, call, apply } = await jobMesh({ worker: false });
  const ask = async (verb: string, body: string) =>
    (
      await connection.request(`mesh.call.${verb}.operator`, body, {
        noMux: true,
        reply: `mesh.inbox.operator.${randomUUID()}`,
        timeout: 30_000,
      })
    ).json<{ error: { code: string } }>().error.code;
  expect([
    await ask('nope', '{}'),
    await ask('apply', '{'),
    await ask('show', '{"job":"a.>"}'),
    await ask('apply', `{"jobs":${'['.repeat(50_000)}${']'.repeat(50_000)}}`),
  ]).toEqual(['unknown_command', 'bad_request', 'bad_request', 'bad_request']);
  await apply({ a: HOURLY });
  connection.publish('mesh.call.remove.operator', '{"job":"a"}', { reply: 'store.state.halt.current' });
  expect((await call('status', {})).jobs.total).toBe(1);
});

test('a damaged record stops its own job and no other, and status names it', async () => {
  const mesh = await jobMesh({ worker: false });
  await mesh.apply({ a: HOURLY, b: HOURLY });
  await mesh.connection.request('store.state.job.a', '{"format":2}');
  await expect(mesh.call('run', { job: 'a' })).rejects.toThrow('newer agent-cpr');
  expect((await mesh.call('run', { job: 'b' })).outcome).toBe('pending');
  const status = calls.status.result.parse(await mesh.call('status', {}));
  expect([status.will_fire, status.findings.map(({ code }) => code)]).toEqual([
    false,
    expect.arrayContaining(['record_unreadable', 'no_worker']),
  ]);
});

test('a server without JetStream gets the fix', async () => {
  const { url } = await startNats();
  expect(await account().start([...ownProgram('orchestrator'), '--nats', url]).ended).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('jetstream { store_dir'),
  });
});

test('a frozen standby holds up no read and no worker, and claims nothing when it wakes', async () => {
  const mesh = await jobMesh({ worker: false });
  const standby = await mesh.startOrchestrator();
  await mesh.apply({ a: HOURLY });
  await mesh.call('run', { job: 'a' });
  standby.child.kill('SIGSTOP');
  const worker = byHand(mesh);
  await worker.finish((await worker.claim('a'))!);
  for (let round = 0; round < 10; round++)
    expect([await worker.claim('a'), (await mesh.runsOf('a'))[0].outcome]).toEqual([null, 'ok']);
  standby.child.kill('SIGCONT');
  await mesh.call('run', { job: 'a' });
  expect(await worker.claim('a')).not.toBeNull();
});

test('changes get past a frozen orchestrator, which makes none of them when it wakes', async () => {
  const mesh = await jobMesh({ worker: false });
  await mesh.startOrchestrator();
  await mesh.apply({ a: HOURLY });
  mesh.orchestrator.child.kill('SIGSTOP');
  for (let round = 0; round < 10; round++) await mesh.call('pause', { job: 'a' });
  await mesh.call('resume', { job: 'a' });
  mesh.orchestrator.child.kill('SIGCONT');
  mesh.orchestrator.child.kill('SIGTERM');
  await mesh.orchestrator.ended;
  expect((await mesh.call('list', {})).jobs[0].state).not.toBe('paused');
});

test('a change whose caller has given up is not made, and one with no ticket is made once', async () => {
  const mesh = await jobMesh({ worker: false });
  const ask = async (verb: string, body: object, inbox = 'mesh.inbox.operator') => {
    const options = { reply: `${inbox}.${randomUUID()}`, noMux: true, timeout: 60_000 };
    const reply = await mesh.connection.request(`mesh.call.${verb}.operator`, JSON.stringify(body), options);
    return reply.json<{ result: { ticket: string } }>();
  };
  const { ticket } = (await ask('status', { ticket_ms: 1 })).result;
  mesh.orchestrator.child.kill('SIGSTOP');
  await expect(callOrchestrator(mesh.connection, 'operator', 'halt', {}, 50)).rejects.toMatchObject({
    code: 'timeout',
  });
  const late = ask('halt', {}, ticketInbox('operator', ticket));
  mesh.orchestrator.child.kill('SIGCONT');
  expect(await late).toMatchObject({ ok: false, error: { message: expect.stringContaining('too late') } });
  expect((await mesh.call('status', {})).halt).toBeNull();

  await mesh.startOrchestrator();
  await mesh.apply({ a: { ...HOURLY, overlap: 'queue' } });
  await ask('run', { job: 'a' });
  expect(await mesh.runsOf('a')).toHaveLength(1);
});
