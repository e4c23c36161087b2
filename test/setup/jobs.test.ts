import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { loadConfig } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { expect, onTestFinished, test } from 'vitest';
import { startNats } from '../support/nats.ts';
import { account, type Account } from '../support/processes.ts';
import { eventually, freePort, scratch, write } from '../support/scratch.ts';
import { fileOf, founder, json, runServer } from './mesh/support.ts';

const launch = (user: Account, ...args: string[]) => user.start([...ownProgram('cpr'), ...args]);
const read = (user: Account, file: string) => readFileSync(fileOf(user, file), 'utf8');

async function up(user: Account, only: string, ...args: string[]) {
  const running = launch(user, 'up', '--only', only, ...args);
  await running.printed(/^ready/m);
  return running;
}

async function jobsVerdict(user: Account) {
  const env = { XDG_RUNTIME_DIR: user.home };
  const { checks } = JSON.parse((await user.start([...ownProgram('cpr'), 'doctor', '--json'], { env }).ended).stdout);
  return checks.find(({ check }: { check: string }) => check === 'jobs');
}

test('Ctrl-C ends a run too, jobs outlast it, and what --only left out is served beside it', async () => {
  const user = account();
  const port = ['--port', String(await freePort())];
  const first = await up(user, 'nats,orchestrator,worker', ...port);
  expect(await json(user, 'cron', 'status')).toMatchObject({ will_fire: true });
  const mark = join(user.home, 'started');
  await user.cpr('cron', 'add', 'slow', '--schedule', 'every 1h', '--script', `touch ${mark}; setsid sleep 600 & wait`);
  await user.cpr('cron', 'run', 'slow');
  await eventually(() => expect(existsSync(mark)).toBe(true));
  first.child.kill('SIGINT');
  expect((await first.ended).status).toBe(0);
  expect(user.processes()).toEqual([]);

  await up(user, 'nats,worker', ...port);
  expect(await jobsVerdict(user)).toMatchObject({ message: 'No orchestrator answers, so no job fires.' });
  const served = launch(user, 'serve', 'orchestrator');
  await eventually(async () => expect((await json(user, 'cron', 'status')).leader?.pid).toBe(served.pid));
  expect((await user.cpr('cron', 'runs', 'slow')).stdout).toContain('The worker was stopped');
  expect(await jobsVerdict(user)).toMatchObject({ status: 'ok' });
  served.child.kill('SIGTERM');
  expect(await served.ended).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/refused|without a login/) });
});

test('an invited host stands by and works with its own keys, may not change jobs, and loses both keys at once', async () => {
  const [{ user }, other] = [await founder(), account()];
  await runServer(user);
  await other.cpr('join', (await json(user, 'invite', 'clomp', '--orchestrator')).file);
  await up(other, 'orchestrator,worker');
  const add = ['cron', 'add', 'hi', '--schedule', 'every 1h', '--script', 'echo hello'];
  expect(await json(other, ...add)).toMatchObject({ error: { code: 'forbidden' } });
  await user.cpr(...add);
  expect((await user.cpr('cron', 'run', 'hi', '--wait')).stdout).toContain('hello');

  await user.cpr('revoke', 'clomp');
  expect(read(user, 'nats-server.conf')).not.toContain('clomp');
  await eventually(async () => expect((await json(user, 'cron', 'status')).error?.code).toBe('no_daemon'));
});

test.for(['init', 'up'])('%s brings a mesh from before jobs up to date, and gives no agent a shell', async (how) => {
  const { user } = await founder();
  await user.cpr('invite', 'clomp');
  const record = JSON.parse(read(user, 'mesh.json'));
  const identities = (record.identities as { name: string; roles: string[] }[])
    .filter(({ name }) => name !== 'orchestrator')
    .map((identity) => ({ ...identity, roles: identity.roles.slice(0, 1) }));
  write(fileOf(user, 'mesh.json'), JSON.stringify({ ...record, identities }));
  rmSync(fileOf(user, 'keys/orchestrator.nk'));
  write(user.configFile, read(user, 'config.yaml').replaceAll('recovery', 'all'));

  await (how === 'init' ? user.cpr('init') : up(user, 'nats'));
  expect(read(user, 'nats-server.conf').match(/(?<=^ {4}# ).*/gm)).toEqual([
    'operator: operator',
    'rune: agent, worker',
    'clomp: agent, worker',
    'orchestrator: orchestrator',
  ]);
  expect(read(user, 'config.yaml')).toMatch(/operator: all\n +rune: recovery\n +clomp: recovery/);
});

test("on the user's own server, each service says what it lacks and the fix", async () => {
  const user = account();
  const [bare, open] = await Promise.all([
    startNats(),
    startNats({ config: `jetstream { store_dir: "${scratch()}" }` }),
  ]);
  const failure = (only: string, url: string) => launch(user, 'up', '--only', only, '--nats', url).ended;
  const refused = (stderr: RegExp) => ({ status: 1, stdout: '', stderr: expect.stringMatching(stderr) });
  expect(await failure('orchestrator', bare.url)).toMatchObject(refused(/has no JetStream[^]*store_dir/));
  expect(await failure('worker', open.url)).toMatchObject(refused(/without a login[^]*--insecure/));
  await launch(user, 'serve', 'orchestrator', '--nats', open.url).printed(/print-permissions.*without a login/);
});

test("the orchestrator takes its own key, the given login or the daemon's, and is answered on a private inbox", async () => {
  const { user } = await founder();
  const login = async (env = {}, as?: string) =>
    (await loadConfig({ service: 'orchestrator', as }, { ...user.env, ...env })).nats;
  const keyOf = (name: string) => ({ sender: name, nkey: fileOf(user, `keys/${name}.nk`) });
  expect(await login()).toMatchObject(keyOf('orchestrator'));
  expect(await login({}, 'rune')).toMatchObject(keyOf('rune'));
  expect(await login({ NATS_TOKEN: 'x' })).toMatchObject({ token: 'x', sender: 'orchestrator' });

  await runServer(user);
  const connection = await connectBus(await login(), { label: 'test', timeoutMs: 30_000 });
  onTestFinished(() => connection.close());
  const { subject } = await connection.request('$JS.API.INFO', '', { timeout: 30_000 });
  expect(subject).toMatch(/^mesh\.inbox\.orchestrator\.[\da-f-]{36}\./);

  write(user.configFile, 'nats: { user: rune, password: x }\n');
  expect(await login()).toMatchObject({ user: 'rune', sender: 'orchestrator', nkey: undefined });
  write(user.configFile, 'nats: { user: rune, password: x }\norchestrator: { user: o, password: y, sender: o }\n');
  expect(await login()).toMatchObject({ user: 'o', password: 'y', sender: 'o' });
});

test.for([
  ['2.9.10', false],
  ['2.10.27', true],
  ['3.0.0', true],
] as const)('a server of version %s is told to sync every write: %s', async ([version, syncs]) => {
  const user = account();
  const program = write(join(user.home, 'bin/nats-server'), `#!/bin/sh\necho "nats-server: v${version}"\n`);
  chmodSync(program, 0o755);
  user.env.PATH = `${user.home}/bin:${user.env.PATH}`;
  await user.cpr('init', '--name', 'rune');
  expect(read(user, 'nats-server.conf').includes('sync_interval: always')).toBe(syncs);
});
