import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { COMMAND_NAMES } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { PONG, respond, success } from '../client/responder.ts';
import { patient, writeConfig } from '../support/daemon.ts';
import { SAMPLE_SESSIONS } from '../support/hermes.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';
import { bot } from './bot.ts';

const nowhere = async () => `nats://127.0.0.1:${await freePort()}`;

test('it lists every command with its hints while NATS is down, then connects, and connects again', async () => {
  const port = await freePort();
  const { tools: all, call } = await bot(account(), `nats://127.0.0.1:${port}`);
  const tools = all.filter(({ name }) => !/^(cron-|a2a_)/.test(name));
  expect(tools.map(({ name }) => name)).toEqual(['fleet', 'recover', ...COMMAND_NAMES]);
  const having = (hint: string) => tools.filter(({ annotations }) => annotations?.[hint]).map(({ name }) => name);
  expect(having('destructiveHint')).toEqual([
    'recover',
    'restart-gateway',
    'kill-session',
    'restore-session',
    'rollback-config',
  ]);
  expect(having('readOnlyHint')).toEqual(['fleet', 'ping', 'status', 'sessions', 'read-config', 'check-mcp', 'logs']);

  for (let round = 0; round < 2; round++) {
    expect(await call('ping', { agent: 'rune' })).toMatchObject({
      isError: true,
      error: { code: 'no_server', next_step: expect.any(String) },
    });
    const nats = await startNats({ port });
    await respond(await nats.client(), 'agents.cpr.rune', (heard) => success(heard, { ...PONG, newer: 1 }));
    await eventually(async () =>
      expect(await call('ping', { agent: 'rune' })).toMatchObject({ isError: false, result: PONG }),
    );
    await nats.stop();
  }
});

test('two copies work at once on a real daemon, and recover reports its progress', async () => {
  const { user, nats, first } = await patient();
  const [one, other] = await Promise.all([bot(user, nats.url), bot(user, nats.url)]);
  const session_id = Object.values(SAMPLE_SESSIONS)[0];
  const calls: [string, object][] = [
    ['status', {}],
    ['logs', { lines: 2 }],
    ['read-config', {}],
    ['hold', { for: '5m' }],
    ['release', {}],
    ['kill-session', { session_id, dry_run: true }],
  ];
  for (const [name, args] of calls)
    expect(await other.call(name, { agent: 'rune', ...args })).toMatchObject({ ok: true, command: name });
  expect(await one.call('fleet')).toMatchObject({
    agents: expect.arrayContaining([expect.objectContaining({ agent: 'rune' })]),
  });

  first.child.kill('SIGKILL');
  await first.ended;
  expect(await one.call('recover', { agent: 'rune' })).toMatchObject({ isError: false, verdict: 'needs_confirm' });
  expect(await one.call('recover', { agent: 'rune', confirm: true })).toMatchObject({
    verdict: 'recovered',
    state: 'running',
  });
  expect(one.progress).toContain('restart-gateway via nats: restarting, because the gateway is dead');
});

test('wrong arguments and a bad config are tool errors, and allow binds a bot on the local route', async () => {
  const user = account();
  write(user.configFile, 'nmae: rune\n');
  const { call } = await bot(user, await nowhere());
  const refused = (code: string) => ({ isError: true, error: { code } });
  expect(await call('restart-gateway', { agent: 'rune' })).toMatchObject(refused('confirm_required'));
  expect(await call('kill-session', { agent: 'rune', session_id: 's', dryRun: true })).toMatchObject(
    refused('bad_request'),
  );
  expect(await call('ping', { agent: 'a.b' })).toMatchObject(refused('bad_request'));
  expect(await call('ping', { agent: 'rune' })).toMatchObject(refused('config'));
  writeConfig(user, { name: 'rune', allow: { rune: ['ping'] } });
  expect(await call('ping', { agent: 'rune', via: 'local' })).toMatchObject({ ok: true });
  expect(await call('hold', { agent: 'rune', via: 'local' })).toMatchObject(refused('forbidden'));
});

test("a bot logs in as this host's agent, and as the operator only when told to", async () => {
  const users = ['rune', 'operator'].map((name) => `{ user: ${name}, password: pw-${name} }`);
  const nats = await startNats({ config: `authorization { users: [${users.join(', ')}] }` });
  const peer = await nats.client({ user: 'rune', pass: 'pw-rune' });
  const { heard } = await respond(peer, 'agents.cpr.clomp.*', (one) => success(one, PONG));
  const user = account();
  const login = (name: string) => ({ user: name, password: `pw-${name}`, sender: name });
  writeConfig(user, { name: 'rune', nats: login('rune'), operator: login('operator') });
  for (const flags of [[], ['--as', 'operator']])
    await (await bot(user, nats.url, ...flags)).call('ping', { agent: 'clomp' });
  expect(heard.map(({ subject }) => subject)).toEqual(['agents.cpr.clomp.rune', 'agents.cpr.clomp.operator']);
});

test('it writes only protocol, and exits when stdin closes', async () => {
  const input = `not json\n${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })}\n`;
  const { status, stdout } = await account().start([...ownProgram('cpr'), 'mcp', '--nats', await nowhere()], { input })
    .ended;
  expect([status, JSON.parse(stdout)]).toEqual([0, { jsonrpc: '2.0', id: 1, result: {} }]);
});

test('only the bundle of the server holds it', () => {
  const holds = (name: string) => readFileSync(join(ROOT, 'dist', `${name}.cjs`), 'utf8').includes('destructiveHint');
  expect([holds('mcp'), holds('cpr')]).toEqual([true, false]);
});
