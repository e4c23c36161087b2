import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { jobSubjects } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { writeConfig } from '../support/daemon.ts';
import { startNats } from '../support/nats.ts';
import { account, guardOf } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';
import { isRunning, textOf, workerMesh } from './support.ts';

const guestServer = (permissions: string) => `no_auth_user: guest
authorization { users: [{ user: rune, password: FAKESECRET-pw }, { user: guest, password: x, permissions: { ${permissions} } }] }`;

/** A worker with no orchestrator but the test. */
async function loneWorker(
  serverConfig: string,
  args: string[] = [],
  login: object = { user: 'rune', password: 'FAKESECRET-pw' },
) {
  const nats = await startNats({ config: serverConfig });
  const user = account();
  writeConfig(user, { name: 'rune', nats: { servers: [nats.url], ...login } });
  const start = (more = args) => user.start([...ownProgram('worker'), ...more]);
  const client = await nats.client({ user: 'rune', pass: 'FAKESECRET-pw' });
  const beats: { tokens: string[] }[] = [];
  client.subscribe(jobSubjects.worker('rune'), { callback: (_, message) => void beats.push(message.json()) });
  await client.flush();
  const beaten = () => eventually(() => expect(beats).not.toEqual([]));
  const answer = (verb: string, reply: (params: never) => object) =>
    client.subscribe(jobSubjects.call(verb, 'rune'), {
      callback: (_, call) => void call.respond(JSON.stringify(reply(call.json()))),
    });
  return { user, client, beats, beaten, start, answer };
}

test.each([
  ['has no logins', '', {}],
  ['lets its guest publish anything', guestServer(''), undefined],
])('a server that %s is refused, unless the worker is told --insecure', async (_, config, login) => {
  const { start, beats, beaten } = await loneWorker(config, [], login);
  const { status, stderr } = await start().ended;
  expect(status).not.toBe(0);
  expect(stderr).toMatch(/lets anyone define a job.*\n.*cpr init.*--insecure/);
  expect(beats).toEqual([]);
  start(['--insecure']);
  await beaten();
});

test('a worker refuses the state folder of another, and a login that is not its own', async () => {
  const { start, beaten } = await loneWorker(guestServer('publish: { deny: "mesh.>" }'));
  start();
  await beaten();
  expect((await start().ended).stderr).toContain('A worker is already running with its state in');
  expect((await start(['--as', 'clomp']).ended).stderr).toContain('named rune, but its login sends as clomp');
});

test('a claim keeps its token until it is answered, and a run that is offered again is not started again', async () => {
  const { start, client, beats, beaten, user, answer } = await loneWorker(guestServer('publish: { deny: "mesh.>" }'));
  const spec = { script: 'echo ran >> starts' };
  const order = { job: 'a', run: 'a.1', number: 1, slot: '2031-01-01T00:00:00.000Z', attempt: 1, spec, context: [] };
  const tokens: string[] = [];
  const results: { outcome: string; token: string }[] = [];
  let isBusy = true;
  answer(
    'claim',
    ({ token }) => (
      tokens.push(token),
      isBusy ? { ok: false, error: { code: 'busy', message: 'Later.' } } : { ok: true, result: { order } }
    ),
  );
  answer('finish', (result) => (results.push(result), { ok: true, result: { stored: true } }));
  const hint = () => client.publish(jobSubjects.spawn('rune'), JSON.stringify({ job: 'a' }));

  const first = start();
  await beaten();
  for (const junk of ['', '[]', '{"job": "a b"}']) client.publish(jobSubjects.spawn('rune'), junk);
  hint();
  await eventually(() => expect(tokens.length).toBeGreaterThan(1));
  client.publish(jobSubjects.muster);
  await eventually(() => expect(beats.at(-1)!.tokens).toEqual([tokens[0]]));
  first.child.kill('SIGKILL');
  await first.ended;

  isBusy = false;
  const second = start();
  await eventually(() => expect(results[0]).toMatchObject({ outcome: 'ok', token: tokens[0] }));
  expect(new Set(tokens).size).toBe(1);
  second.child.kill('SIGTERM');
  await second.ended;
  await client.flush();

  beats.length = 0;
  start();
  await beaten();
  hint();
  await eventually(() => expect(results.at(-1)).toMatchObject({ outcome: 'lost' }));
  expect(textOf(join(user.home, 'starts'))).toBe('ran\n');
});

test('a report is repeated until it is answered, and a parcel that is offered again is not sent again', async () => {
  const { start, client, beaten, user, answer } = await loneWorker(guestServer('publish: { deny: "mesh.>" }'));
  const parcel = { id: 'p', job: 'a', run: 'a.1', slot: '', target: 'local', kind: 'output', parts_accepted: 0 };
  const parcels = ['first', 'again'].map((text) => ({ ...parcel, text }));
  const outcomes: string[] = [];
  answer('take-parcel', () => ({ ok: true, result: { parcel: parcels.shift() ?? null } }));
  answer('report-parcel', ({ outcome }) =>
    outcomes.push(outcome) === 1 ? { ok: false, error: { code: 'busy', message: 'Later.' } } : { ok: true, result: {} },
  );
  start();
  await beaten();
  client.publish(jobSubjects.deliver('rune'), JSON.stringify({ job: 'a' }));
  await eventually(() => expect(outcomes.slice(0, 3)).toEqual(['delivered', 'delivered', 'delivered']));
  expect(textOf(join(user.env.CPR_HOME, 'state/output/a/a.1.txt'))).toBe('first');
});

test('the runs of a killed worker end with it, and are lost at its next start', async () => {
  const { hold, worker, startWorker, becomes, once } = await workerMesh();
  await once({ script: 'true' });
  const pids = [await (await hold('one')).started(), await (await hold('two')).started()];
  worker.child.kill('SIGKILL');
  await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
  await startWorker();
  await becomes('one', { outcome: 'lost' });
});

test('a guard that comes late leaves the runs of the next worker alone', async () => {
  const { hold, worker, startWorker, becomes } = await workerMesh();
  await (await hold('old')).started();
  const guard = guardOf(worker.pid);
  process.kill(guard, 'SIGSTOP');
  worker.child.kill('SIGKILL');
  await worker.ended;
  let pid: number;
  try {
    await startWorker();
    await becomes('old', { outcome: 'lost' });
    pid = await (await hold('new')).started();
  } finally {
    process.kill(guard, 'SIGCONT');
  }
  await eventually(() => expect(isRunning(guard)).toBe(false));
  expect(isRunning(pid)).toBe(true);
});

test('after a crash that took the guard too, what was left running is ended and reported as lost', async () => {
  const { hold, worker, startWorker, becomes, stateDir } = await workerMesh();
  const held = await hold('long');
  const pid = await held.started();
  process.kill(guardOf(worker.pid), 'SIGKILL');
  worker.child.kill('SIGKILL');
  await worker.ended;
  expect(isRunning(pid)).toBe(true);
  appendFileSync(join(stateDir, 'worker/journal.jsonl'), '\n{"format":1,"kind":"res');
  await startWorker();
  await becomes('long', { outcome: 'lost', reason: expect.stringContaining('None of its processes is left.') });
  expect([isRunning(pid), held.starts()]).toEqual([false, [pid]]);
});

test('a result outlasts an outage and a crash of the worker', async () => {
  const { hold, worker, store, startWorker, becomes, call, stateDir } = await workerMesh();
  const held = await hold('long');
  await held.started();
  await store.servers[0].stop();
  write(held.go, '');
  await eventually(() => expect(textOf(join(stateDir, 'worker/journal.jsonl'))).toContain('"outcome":"ok"'));
  worker.child.kill('SIGKILL');
  await worker.ended;
  await store.restart();
  await startWorker();
  await becomes('long', { outcome: 'ok' });
  expect((await call('output', { job: 'long' })).output).toBe('done\n');
});

test('on SIGTERM a run is ended and reported, and the last beat says so', async () => {
  const { hold, worker, becomes, beats } = await workerMesh();
  const pid = await (await hold('long')).started();
  worker.child.kill('SIGTERM');
  expect((await worker.ended).status).toBe(0);
  expect(isRunning(pid)).toBe(false);
  await becomes('long', { outcome: 'failed', reason: expect.stringContaining('The worker was stopped') });
  await eventually(() => expect(beats.at(-1)).toMatchObject({ leaving: true, tokens: [], running: 0 }));
});

test('a cancel stops one run, and a halt is confirmed once all have ended', async () => {
  const { hold, call, becomes, once } = await workerMesh();
  const [one, two] = [await (await hold('one')).started(), await (await hold('two')).started()];
  await call('cancel', { job: 'one' });
  await becomes('one', { outcome: 'cancelled' });
  expect([isRunning(one), isRunning(two)]).toEqual([false, true]);
  await eventually(async () => expect((await call('halt', {})).confirmed).toEqual(['rune']));
  expect(isRunning(two)).toBe(false);
  await call('unhalt', {});
  expect(await once({ script: 'echo back' })).toMatchObject({ outcome: 'ok' });
});

test('a halt of this host needs no server, and nothing is claimed until it ends', async () => {
  const { hold, store, worker, stateDir, beats, becomes, define, call } = await workerMesh();
  await define('later', { script: 'echo back' });
  const pid = await (await hold('long')).started();
  const running = () => JSON.parse(textOf(join(stateDir, 'worker/running.json')));
  expect(running()).toEqual({ pid: worker.pid, running: 1 });
  await store.servers[0].stop();
  const halted = write(join(stateDir, 'halted.json'), '{}');
  await eventually(() => expect(running().running).toBe(0));
  expect(isRunning(pid)).toBe(false);

  await store.restart();
  await becomes('long', { outcome: 'cancelled', reason: expect.stringContaining('--local') });
  await call('run', { job: 'later' });
  beats.length = 0;
  await eventually(() => expect(beats.at(-1)).toMatchObject({ halt: 'local', tokens: [] }));
  await becomes('later', { outcome: 'pending' });
  rmSync(halted);
  await becomes('later', { outcome: 'ok' });
});

test("a result that is over the server's max_payload ends its run, and says why", async () => {
  const { once, store, worker, connection } = await workerMesh();
  const [server] = store.servers;
  await server.stop();
  await startNats({ port: server.port, config: `${textOf(server.file).replace(/^listen.*/, '')}\nmax_payload: 32KB` });
  await eventually(() => callOrchestrator(connection, 'operator', 'status', {}, 500));
  const ended = await once({ script: 'seq 20000', retries: 1 });
  expect(ended).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('It ended as ok, but') });
  await worker.printed('the NATS server takes 32768');
});
