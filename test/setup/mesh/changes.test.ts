import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { account, type Account } from '../../support/processes.ts';
import { needProgram } from '../../support/programs.ts';
import { eventually, write } from '../../support/scratch.ts';
import { fileOf, founder, json, runServer } from './support.ts';

const verdicts = async (user: Account, name: string) =>
  (await json(user, 'doctor')).checks.filter(({ check }: { check: string }) => check === name);

test.for([
  ['--guest', '--no-guest', 'failed'],
  ['--no-guest', '--guest', 'warning'],
])('a server started with %s is called stale after %s, until it restarts', async ([first, second, status]) => {
  const { user } = await founder(first);
  const server = await runServer(user);
  await user.cpr('init', second);
  expect((await user.cpr('init')).stdout).toContain(`kill ${server.pid}`);
  expect(await verdicts(user, 'open-server')).toMatchObject([{ status, fix: expect.stringMatching(/ install$/) }]);
  server.child.kill();
  await server.ended;
  await runServer(user);
  expect((await user.cpr('init')).stdout).not.toContain('until it restarts');
});

test("a viewer's host is not taken for an agent's, and is told what it can do when shut out", async () => {
  const { user } = await founder();
  await user.cpr('invite', 'clomp');
  const server = await runServer(user);
  const { file, notes } = await json(user, 'invite', 'eye', '--role', 'viewer');
  expect(notes.join()).toContain('For clomp to allow eye,');
  const eye = account();
  mkdirSync(join(eye.home, '.hermes'));
  await eye.cpr('join', file);
  const { ok, checks } = await json(eye, 'doctor');
  expect(checks.filter(({ check }: { check: string }) => ['credentials', 'daemon'].includes(check))).toMatchObject([
    { status: 'ok' },
    { status: 'skipped' },
  ]);
  expect(ok).toBe(true);

  await user.cpr('revoke', 'eye');
  expect((await eye.cpr('join', file)).stdout).toMatch(/Then join with the new one.\n$/);
  server.child.kill();
  await server.ended;
  expect((await eye.cpr('ping', 'rune')).stderr).toContain("on the server's host");
});

test('revoke keeps a copy of the config from which it removes a route', async () => {
  const { user } = await founder();
  await user.cpr('invite', 'clomp');
  const before = readFileSync(user.configFile, 'utf8').replace('clomp: {}', 'clomp: { ssh: me@clomp }');
  write(user.configFile, before);
  const copy = /kept as (\S+)\.$/m.exec((await user.cpr('revoke', 'clomp')).stdout)![1];
  expect(readFileSync(copy, 'utf8')).toContain('ssh: me@clomp');
});

test('a login gets past servers with an old list of keys, and outlives the server that took it', async () => {
  const [current, spare, ...stale] = await Promise.all([founder(), founder(), founder(), founder()]);
  const conf = readFileSync(fileOf(current.user, 'nats-server.conf'), 'utf8');
  write(
    fileOf(spare.user, 'nats-server.conf'),
    conf.replace(`:${current.port}"`, `:${spare.port}"`).replaceAll(current.user.home, spare.user.home),
  );
  const [server] = await Promise.all([current, ...stale].map(({ user }) => runServer(user)));
  const settings = {
    servers: [...stale, spare, current].map(({ url }) => url),
    nkey: fileOf(current.user, 'keys/rune.nk'),
  };
  for (let tries = 0; tries < 20; tries += 1) await (await connectBus(settings, { label: 'test' })).close();

  const held = await connectBus({ ...settings, servers: [spare.url, current.url] }, { label: 'test', reconnect: true });
  try {
    server.child.kill();
    await server.ended;
    await expect(connectBus(settings, { label: 'test' })).rejects.toMatchObject({
      message: expect.stringContaining(`at ${stale[0].url}, ${stale[1].url} refused the login.`),
      nextStep: expect.stringMatching(/revoked.*out of date/),
    });
    await runServer(spare.user);
    await held.flush().catch(() => undefined);
    await eventually(() => expect(held.info?.port).toBe(spare.port));
  } finally {
    await held.close();
  }
});

test("on a cluster's first host, up runs the host's own agent", async (context) => {
  needProgram(context, 'openssl');
  const { user } = await founder('--cluster', '127.0.0.1,127.0.0.2,127.0.0.3');
  expect((await user.cpr('up', '--practice')).stderr).toContain('Practice agents would mix');
  await user.start([...ownProgram('cpr'), 'up', '--only', 'nats,cpr']).printed(/^ready: rune at/m);
});
