import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram, readProcess } from '@agent-cpr/proc';
import { connect } from '@nats-io/transport-node';
import { expect, test } from 'vitest';
import { hermesHome } from '../support/hermes.ts';
import { startNats } from '../support/nats.ts';
import { account, type Account } from '../support/processes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';

const launch = (user: Account, ...args: string[]) => user.start([...ownProgram('cpr'), 'up', ...args]);

const NO_JOBS = ['--only', 'nats,cpr'];

async function up(user: Account, ...args: string[]) {
  const port = await freePort();
  const running = launch(user, '--port', String(port), ...args);
  const failed = running.ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
  await Promise.race([running.printed(/^ready/m), failed]);
  return { ...running, port };
}

const resultOf = async (user: Account, ...args: string[]) =>
  JSON.parse((await user.cpr(...args, '--json')).stdout).result;

async function asGuest(port: number, agent: string, command: string) {
  const connection = await connect({ servers: `127.0.0.1:${port}` });
  const asking = connection.request(`agents.cpr.${agent}`, JSON.stringify({ command }), { timeout: 30_000 });
  return (await asking.finally(() => connection.close())).json();
}

test('without Hermes, the printed tour works as typed, and Ctrl-C leaves no process', async () => {
  const user = account();
  const running = await up(user);
  expect(running.output.stdout).toContain('rune and clomp are practice agents');
  expect((await resultOf(user, 'status', 'clomp')).gateway.state).toBe('running');

  const { peers } = JSON.parse((await user.cpr('peers', '--json')).stdout);
  expect(peers.map(({ name }: { name: string }) => name)).toEqual(['clomp', 'rune']);

  const tour = running.output.stdout.match(/(?<=^ {2})\S.*/gm)!;
  const outcomes = [];
  for (const line of tour) outcomes.push(await user.start(['sh', '-c', line], { env: { CPR_HOME: '' } }).ended);
  // The status after the freeze is that of a frozen gateway, or already of a healed one.
  expect(outcomes.map(({ status }) => status)).toEqual([0, 0, 0, 0, 0, expect.toBeOneOf([0, 1]), 0, 0, 0, 0, 0]);
  expect(outcomes.at(-1)!.stdout).toContain('This is a practice agent');
  const frozenPid = Number(/kill -STOP (\d+)/.exec(running.output.stdout)![1]);
  await eventually(async () => {
    const { gateway } = await resultOf(user, 'status', 'rune');
    expect([gateway.state, gateway.pid === frozenPid]).toEqual(['running', false]);
  });
  expect((await user.cpr('cron', 'run', 'hello', '--wait')).stdout).toContain(String(new Date().getFullYear()));
  expect(await asGuest(running.port, 'clomp', 'hold')).toMatchObject({ ok: true });

  running.child.kill('SIGINT');
  expect((await running.ended).status).toBe(0);
  expect(user.processes()).toEqual([]);
  expect(existsSync(join(user.home, '.hermes'))).toBe(false);
});

test.for([
  ['SIGTERM', 2],
  ['SIGHUP', 4],
] as const)('%s during start-up leaves no process', async ([signal, processCount]) => {
  const user = account();
  const running = launch(user, '--port', String(await freePort()));
  await eventually(() => expect(user.processes().length).toBeGreaterThanOrEqual(processCount));
  running.child.kill(signal);
  await running.ended;
  expect(user.processes()).toEqual([]);
});

test('after a SIGKILL the children end, and the next start clears a replaced gateway and follows the new port', async () => {
  const user = account();
  const first = await up(user);
  const { new_pid } = await resultOf(user, 'restart-gateway', 'rune', '--confirm');
  first.child.kill('SIGKILL');
  await eventually(() => expect(user.processes()).toEqual([new_pid]));

  await up(user, ...NO_JOBS);
  expect(user.processes()).not.toContain(new_pid);
  expect((await resultOf(user, 'status', 'rune')).gateway.state).toBe('running');
});

test("a real gateway is neither started nor stopped, and the user's config stays as it is", async () => {
  const { user, home } = await hermesHome();
  user.env.PATH += `:${home}/bin`;
  write(user.configFile, 'name: rune\r\ngateway: { stable_for: 100ms }\r\n');
  const running = await up(user, ...NO_JOBS);
  const nats = ['--nats', `nats://127.0.0.1:${running.port}`];
  expect(running.output.stdout).toContain(`ping rune ${nats.join(' ')}`);
  expect((await resultOf(user, 'status', 'rune', ...nats)).gateway).toMatchObject({ state: 'stopped', home });

  const { new_pid } = await resultOf(user, 'restart-gateway', 'rune', '--confirm', ...nats);
  running.child.kill('SIGINT');
  await running.ended;
  expect(user.processes()).toEqual([new_pid]);
  expect(readFileSync(user.configFile, 'utf8')).toBe('name: rune\r\ngateway: { stable_for: 100ms }\r\n');
});

test('practice runs beside a real rune and its HERMES_HOME, while a second real rune is refused', async () => {
  const hermes = await hermesHome();
  const { user } = hermes;
  Object.assign(user.env, { HERMES_HOME: hermes.home });
  write(user.configFile, 'name: rune\n');
  const server = await startNats();
  user.start([...ownProgram('agent-cpr'), '--nats', server.url]);
  await eventually(async () => expect((await user.cpr('ping', 'rune', '--nats', server.url)).status).toBe(0));

  const refused = await launch(user, '--port', String(await freePort())).ended;
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('A daemon named rune already runs') });

  const beside = await launch(user, '--practice', '--only', 'cpr', '--nats', server.url).ended;
  expect(beside.stderr).toContain(`A daemon named rune already runs, and answers at ${server.url}`);

  const { port } = await up(user, '--practice', ...NO_JOBS);
  const { gateway } = await resultOf(user, 'status', 'rune', '--nats', `127.0.0.1:${port}`);
  expect(gateway).toMatchObject({ state: 'running', home: expect.stringContaining('/practice/rune/') });
  expect(existsSync(join(hermes.home, 'gateway.pid'))).toBe(false);
});

test('a child that dies is reported with the end of its log', async () => {
  const user = account();
  const running = await up(user, '--only', 'nats');
  const second = await launch(user, '--only', 'nats', '--port', String(await freePort())).ended;
  expect(second.stderr).toContain('Another `cpr up` already runs nats');

  process.kill(
    user.processes().find((pid) => readProcess(pid)?.parentPid === running.pid)!,
    'SIGKILL',
  );
  const { status, stderr } = await running.ended;
  expect(status).toBe(1);
  expect(stderr).toMatch(/the NATS server was ended by SIGKILL[^]*\[INF\]/);
});

test('a taken port is named, and the advice to use that server works', async () => {
  const user = account();
  const { port } = await startNats();
  const { status, stderr } = await launch(user, '--port', String(port)).ended;
  expect(status).toBe(1);
  expect(stderr).toContain(`Port ${port} on 127.0.0.1 is taken`);
  expect(stderr).toContain(`up --only cpr --port ${port}`);
  await launch(user, '--only', 'cpr', '--port', String(port)).printed(/^ready: rune and clomp/m);
});

test.for([
  [['--only', 'nat'], 'Did you mean nats?'],
  [['--only', ''], 'not a service'],
  [['--port', '70000'], 'from 1 to 65535'],
] as const)('%j is wrong usage', async ([args, message]) => {
  expect(await launch(account(), ...args).ended).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('without CPR_HOME no config is written, cpr has every right, a guest has two, and invite and revoke work', async () => {
  const { user, home } = await hermesHome();
  Object.assign(user.env, { CPR_HOME: '', HERMES_HOME: home });
  const { port, output } = await up(user);
  const name = /^ready: (\S+)/m.exec(output.stdout)![1];
  const nats = ['--nats', `127.0.0.1:${port}`];
  expect(await resultOf(user, 'hold', name, ...nats)).toHaveProperty('held_until');
  expect(await asGuest(port, name, 'status')).toMatchObject({ ok: true });
  expect(await asGuest(port, name, 'release')).toMatchObject({ error: { code: 'forbidden' } });

  expect((await user.cpr('invite', 'bot', '--role', 'operator')).stdout).toContain('accepts the key');
  await eventually(async () => expect((await user.cpr('release', name, '--as', 'bot', ...nats)).status).toBe(0));
  expect((await user.cpr('revoke', 'bot')).stdout).toContain('It is cut off');
  expect(readdirSync(join(user.home, '.config/agent-cpr')).sort()).toEqual(['keys', 'mesh.json']);
});

test('after init the mesh is used as it is, closed to guests, and the practice keys go at the end', async () => {
  const user = account();
  await user.cpr('init', '--name', 'mink');
  const running = await up(user, ...NO_JOBS);
  await expect(asGuest(running.port, 'rune', 'ping')).rejects.toThrow(/Authorization/);
  expect(await resultOf(user, 'hold', 'rune', '--as', 'clomp')).toHaveProperty('held_until');
  running.child.kill('SIGINT');
  await running.ended;
  expect(readFileSync(join(user.env.CPR_HOME, 'nats-server.conf'), 'utf8')).not.toContain('clomp');
});

test('nothing of an earlier `cpr up` passes for part of the mesh after init or join', async () => {
  const [first, second] = [account(), account()];
  for (const running of await Promise.all([first, second].map((user) => up(user, '--only', 'nats')))) {
    running.child.kill('SIGINT');
    await running.ended;
  }
  await first.cpr('init', '--name', 'mink');
  expect(readFileSync(first.configFile, 'utf8')).not.toContain('peers');
  await first.cpr('invite', 'clomp');
  expect((await second.cpr('join', join(first.home, 'clomp.invite'))).status).toBe(0);
  expect(existsSync(join(second.env.CPR_HOME, 'nats-server.conf'))).toBe(false);
});
