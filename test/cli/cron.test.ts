import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { calls, jobSchema } from '@agent-cpr/calls';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { lastWords } from '../../packages/cli/src/cron/look.ts';
import { typedJob } from '../../packages/cli/src/cron/typed-job.ts';
import { addEveryCommand } from '../../packages/cli/src/program.ts';
import { rootProgram } from '../../packages/cli/src/root.ts';
import { styleFor } from '../../packages/cli/src/style.ts';
import { ROOT } from '../../scripts/bundles.ts';
import { jobMesh } from '../support/jobs.ts';
import { startNats } from '../support/nats.ts';
import { account, type Account } from '../support/processes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';

const FILE = `jobs:
  briefing:
    schedule: "30 5 * * *"
    script: |
      echo "\${HOME}"
      echo two
  report: { after: [briefing], script: echo report }
`;

const cron = (user: Account, args: string[], options = {}) =>
  user.start([...ownProgram('cpr'), 'cron', ...args], options);
const json = async (user: Account, ...args: string[]) => JSON.parse((await user.cpr(...args, '--json')).stdout);
const outcome = (status: number, stream: 'stdout' | 'stderr', text: string | RegExp) => ({
  status,
  [stream]: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
});

test('apply shows a diff, changes all or nothing, and takes an export back unchanged', async () => {
  const { user, call } = await jobMesh({ worker: false });
  const apply = (input: string | Buffer, ...flags: string[]) =>
    cron(user, ['apply', '-', ...flags], { input, env: { TZ: 'Asia/Tokyo' } }).ended;
  const names = async () => (await call('list', {})).jobs.map(({ name }) => name);

  const dry = await apply(FILE, '--dry-run');
  expect(dry).toMatchObject(outcome(0, 'stdout', /\+ briefing added[^]*UTC[^]*05:30:00 UTC[^]*timezone: Asia\/Tokyo/));
  expect(await apply(`${FILE}  loop: { after: [nobody], script: x }`)).toMatchObject(outcome(2, 'stderr', 'nobody'));
  expect(await names()).toEqual([]);

  expect(await apply(FILE)).toMatchObject(outcome(0, 'stdout', 'Applied: 2 added.'));
  const { stdout: exported } = await user.cpr('cron', 'export');
  const savedOnWindows = Buffer.from(`\ufeff${exported.replaceAll('\n', '\r\n')}`, 'utf16le');
  expect(await apply(savedOnWindows)).toMatchObject(outcome(0, 'stdout', 'Nothing to change'));

  expect(await apply('', '--prune')).toMatchObject({ status: 2 });
  expect(await apply('jobs: { briefing: { schedule: every 2h, script: x } }', '--prune')).toMatchObject(
    outcome(0, 'stdout', /- schedule: 30 5 \* \* \*\n +\+ schedule: every 2h[^]*- report removed/),
  );
  expect(await json(user, 'cron', 'list')).toMatchObject([{ name: 'briefing', state: 'scheduled', last: null }]);
  expect((await json(user, 'events', '--mesh')).events).toContainEqual(
    expect.objectContaining({ command: 'apply', sender: 'operator', outcome: 'ok' }),
  );
  expect(await user.cpr('cron', 'status')).toMatchObject(outcome(1, 'stdout', 'No worker is connected'));
});

test('add and import never replace a different job', async () => {
  const { user, call } = await jobMesh({ worker: false });
  const add = (script: string) => user.cpr('cron', 'add', 'digest', '--schedule', 'every 1h', '--script', script);
  const hermesJob = {
    id: 'a1',
    name: 'digest',
    prompt: 'Hi',
    enabled: true,
    schedule: { kind: 'interval', minutes: 60 },
  };
  const file = write(join(user.home, '.hermes/cron/jobs.json'), JSON.stringify({ jobs: [hermesJob] }));

  expect(await add('echo one')).toMatchObject({ status: 0 });
  expect(await Promise.all([add('echo one'), add('echo two'), user.cpr('cron', 'import', file)])).toMatchObject([
    outcome(0, 'stdout', 'Nothing to change'),
    outcome(1, 'stderr', 'digest exists already, and differs in: script.'),
    outcome(1, 'stderr', 'digest exists already'),
  ]);
  expect((await call('show', { job: 'digest' })).spec.script).toBe('echo one');

  await user.cpr('cron', 'remove', 'digest');
  expect(await user.cpr('cron', 'import', file)).toMatchObject(outcome(0, 'stderr', 'both places'));
  expect(await json(account(), 'cron', 'import', file, '--dry-run', '--host', 'rune')).toEqual({
    jobs: (await call('export', {})).jobs,
    warnings: expect.any(Array),
  });
});

test('a run is followed live with nothing printed twice, and its outcome is the exit status', async () => {
  const { user, apply, runsOf } = await jobMesh();
  const gate = join(user.home, 'gate');
  const rarely = { schedule: 'every 7d' };
  await apply({
    slow: { ...rarely, script: `echo first; until [ -e ${gate} ]; do sleep 0.05; done; echo last`, deliver: ['local'] },
    broken: { ...rarely, script: 'echo oops; exit 7' },
    endless: { ...rarely, script: 'sleep 600' },
  });
  const waiting = cron(user, ['run', 'slow', '--wait']);
  await waiting.printed('first');
  const following = cron(user, ['output', 'slow', '--follow']);
  await following.printed('first');
  write(gate, '');
  for (const { status, stdout, stderr } of await Promise.all([waiting.ended, following.ended]))
    expect([status, stdout.trimEnd(), stderr]).toEqual([
      0,
      'first\nlast',
      expect.stringContaining('delivered to local'),
    ]);

  const failed = await user.cpr('cron', 'run', 'broken', '--wait', '--json');
  expect([failed.status, JSON.parse(failed.stdout)]).toMatchObject([
    1,
    { outcome: 'failed', exit_code: 7, output: expect.stringContaining('oops') },
  ]);
  expect(await json(user, 'cron', 'runs', 'slow')).toMatchObject([
    { outcome: 'ok', cost_usd: 0, delivery: [{ target: 'local', status: 'delivered' }] },
  ]);

  await user.cpr('cron', 'run', 'endless');
  await user.cpr('cron', 'cancel', 'endless');
  await eventually(async () => expect(await runsOf('endless')).toMatchObject([{ outcome: 'cancelled' }]));
});

test('halt stops runs and is confirmed, and a local halt needs no server', async () => {
  const { user, apply, store, worker } = await jobMesh();
  const started = join(user.home, 'started');
  await apply({ endless: { schedule: 'every 7d', script: `echo $$ > ${started}; echo up; exec sleep 600` } });
  const first = cron(user, ['run', 'endless', '--wait']);
  await first.printed('up\n');
  expect(await json(user, 'halt', '--reason', 'drill')).toMatchObject({ ok: true, confirmed: ['rune'] });
  expect(await first.ended).toMatchObject(outcome(1, 'stderr', 'cancelled'));
  expect(await user.cpr('cron', 'list')).toMatchObject(outcome(0, 'stderr', 'halted by operator: drill'));
  expect(await json(user, 'resume')).toMatchObject({ was_halted: true });

  await cron(user, ['run', 'endless', '--wait']).printed('up\n');
  await store.servers[0].stop();
  expect(await user.cpr('halt')).toMatchObject(outcome(3, 'stderr', 'halt --local'));
  worker.child.kill('SIGSTOP');
  expect(await user.cpr('halt', '--local', '--timeout', '50ms')).toMatchObject(outcome(1, 'stdout', 'still has 1 run'));
  worker.child.kill('SIGCONT');
  expect(await json(user, 'halt', '--local')).toMatchObject({ ok: true, confirmed: ['rune'] });
  expect(existsSync(`/proc/${readFileSync(started, 'utf8').trim()}`)).toBe(false);
  expect(await json(user, 'resume', '--local')).toMatchObject({ was_halted: true });
});

test('next needs no server, and refuses a bad schedule', async () => {
  const user = account();
  const next = (...args: string[]) => user.cpr('cron', 'next', ...args, '--json');
  const [good, ...bad] = await Promise.all([
    next('30 5 * * *', '--tz', 'Europe/Berlin', '--from', '2027-03-27T05:00', '--count', '2'),
    next('30m'),
    next('2020-01-01T00:00:00Z'),
    next('every 1h', '--from', 'soon'),
  ]);
  expect(JSON.parse(good.stdout)).toEqual(['2027-03-27T04:30:00.000Z', '2027-03-28T03:30:00.000Z']);
  expect(bad.map(({ status }) => status)).toEqual([2, 2, 2]);
});

test('status names a missing JetStream, and a run cannot change jobs', async () => {
  const user = account({ NATS_URL: (await startNats()).url });
  expect(await user.cpr('cron', 'status')).toMatchObject(outcome(3, 'stderr', /no JetStream[^]*store_dir/));
  const insideRun = [
    ['cron', 'add', 'x'],
    ['cron', 'apply', '-'],
    ['cron', 'run', 'x'],
    ['resume', '--local'],
  ].map((args) => user.start([...ownProgram('cpr'), ...args], { env: { CPR_RUN: 'r1' } }).ended);
  for (const ended of await Promise.all(insideRun)) expect(ended).toMatchObject(outcome(1, 'stderr', 'A run of a job'));
});

test('add has a flag for every field of a job but its team', () => {
  const add = addEveryCommand(rootProgram())
    .commands.find((one) => one.name() === 'cron')!
    .commands.find((one) => one.name() === 'add')!;
  const flags = Object.fromEntries(add.options.map((option) => [option.attributeName(), 'x']));
  const typed = typedJob({ ...flags, dryRun: undefined, agent: undefined, env: ['A=b=c'], origin: 'rune:telegram:42' });
  expect(Object.keys(typed).sort()).toEqual(Object.keys(jobSchema.omit({ team: true }).shape).sort());
  expect(typed).toMatchObject({ env: { A: 'b=c' }, origin: { agent: 'rune', platform: 'telegram', chat: '42' } });
});

test('a run whose output did not arrive never reads ok', () => {
  const words = (delivery: string) =>
    lastWords({ last: { run: 'r', slot: '2020-01-01T00:00:00Z', outcome: 'ok', delivery } }, styleFor({}));
  expect(['delivered', 'pending', 'failed'].map((delivery) => words(delivery).replace(/ \d.*/, ''))).toEqual([
    'ok',
    'not yet delivered',
    'not delivered',
  ]);
});

test('cpr ping does not build the schemas of jobs', async () => {
  const user = account({ NATS_URL: `nats://127.0.0.1:${await freePort()}` });
  const printed = async (name: string, ...args: string[]) => {
    const [bundle, copy] = [readFileSync(join(ROOT, 'dist', name), 'utf8'), join(user.home, 'dist', name)];
    write(copy, bundle.replace(JSON.stringify(calls.apply.summary), 'console.log("built")'));
    const code = `require(${JSON.stringify(copy)}).main(${JSON.stringify(args)})`;
    const { status, stdout } = await user.start([process.execPath, '-e', code]).ended;
    return [status, stdout];
  };
  expect(await Promise.all([printed('recovery.cjs', 'ping', 'rune'), printed('cpr.cjs', 'cron', 'list')])).toEqual([
    [3, ''],
    [3, 'built\n'],
  ]);
});

test("run --wait gives a pipe an agent's answer, without its progress", async () => {
  const { user, apply } = await jobMesh();
  await apply({
    ask: { schedule: 'every 7d', prompt: 'x', agent: { command: 'echo thinking >&2; sleep 1; echo answer' } },
  });
  const { status, stdout } = await user.cpr('cron', 'run', 'ask', '--wait');
  expect([status, stdout.trim()]).toEqual([0, 'answer']);
});
