import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { removeSession } from '@agent-cpr/hermes';
import { expect, onTestFinished, test } from 'vitest';
import { hermesHome, SAMPLE_CHATS, SAMPLE_SESSIONS } from '../support/hermes.ts';
import { freePort, write } from '../support/scratch.ts';
import { backendFor, sessionsHolding } from './hermes-support.ts';

test('the exchange is shown quoted, with no secret and no attachment, and a failure to show is reported', async () => {
  const hermes = await hermesHome();
  await hermes.start();
  const { backend, askAndShow } = await backendFor(hermes);
  await askAndShow('MEDIA:/tmp/a.png\nAnswer:\nsk-FAKESECRET-0123456789');
  const sent = JSON.parse(hermes.read('sent.jsonl'));
  expect(sent.to).toBe('telegram:424242');
  expect(sent.text).toMatch(/^Peer rune wrote.*\n> MEDIA :.*\n> Answer:\n> .*\n\nAnswer:\n> This is a practice agent/);
  expect(sent.text).not.toMatch('FAKESECRET');

  hermes.setFaults({ failed_platforms: ['telegram'] });
  await expect(askAndShow('Again')).rejects.toThrow('was not shown');
  expect(backend.warning!()).toMatch('not configured');
});

test('a signed webhook route is used only if it calls no model and leads to that chat', async () => {
  const hermes = await hermesHome();
  await hermes.start();
  const isSigned: boolean[] = [];
  const server = createServer(async (request, response) => {
    const signature = createHmac('sha256', 'FAKESECRET')
      .update(await text(request))
      .digest('hex');
    isSigned.push(request.headers['x-webhook-signature'] === signature);
    response.end('{"status": "delivered"}');
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  hermes.setConfig('platforms.telegram.extra', { base_url: 'http://127.0.0.1:1/bot' });
  const route = { deliver_only: true, prompt: '{text}', deliver: 'telegram', deliver_extra: { chat_id: 424242 } };
  const setRoute = (change: object) =>
    hermes.setConfig('platforms.webhook', {
      enabled: true,
      extra: { port, secret: 'FAKESECRET', routes: { 'agent-cpr': { ...route, ...change } } },
    });
  const { backend, askAndShow } = await backendFor(hermes);
  for (const change of [{ deliver_only: false }, { deliver_extra: { chat_id: 515151 } }]) {
    setRoute(change);
    expect(await backend.problem()).toMatch(/cannot be shown.*deliver_only: true.*chat_id: "424242"/);
  }
  setRoute({});
  await askAndShow('Hello');
  expect(isSigned).toEqual([true]);
});

test('it follows /new and compression, and makes no session after kill-session', async () => {
  const hermes = await hermesHome();
  const gateway = await hermes.start();
  const { backend, ask } = await backendFor(hermes);
  const { session_id } = await hermes.chat(SAMPLE_CHATS.chat, '/new');
  await ask('First');
  expect(sessionsHolding(hermes, 'First')).toEqual([session_id]);

  hermes.openDb().exec(`UPDATE sessions SET ended_at = 5, end_reason = 'compression' WHERE id = '${session_id}';
    INSERT INTO sessions (id, source, parent_session_id, started_at)
      VALUES ('next', 'telegram', '${session_id}', 5), ('subagent', 'subagent', '${session_id}', 4);
    INSERT INTO messages (session_id, role, timestamp) VALUES ('next', 'assistant', 6), ('subagent', 'assistant', 7)`);
  expect((await ask('Second')).state).toBe('completed');
  expect(sessionsHolding(hermes, 'Second')).toEqual(['next']);

  gateway.child.kill();
  await gateway.ended;
  await removeSession(hermes.home, session_id, { backupFile: join(hermes.user.home, 'backup') });
  await hermes.start();
  expect(await ask('Third')).toEqual({ state: 'not_started' });
  expect(await backend.problem()).toMatch('(telegram:424242) has no session. Send the agent any message');
  expect(sessionsHolding(hermes, 'Third')).toEqual([]);
});

test('each thing that is missing is named, with what to turn on', async () => {
  const [hermes, other] = [await hermesHome(), await hermesHome()];
  await hermes.start();
  const problem = async (home = hermes) => (await backendFor(home)).backend.problem();
  other.setConfig('platforms.api_server.extra.port', hermes.port);
  expect(await problem(other)).toMatch('is not the gateway of');
  hermes.setConfig('platforms.api_server.extra.key', 'FAKESECRET-changed');
  expect(await problem()).toMatch('refuses the key');
  expect(await (await backendFor(hermes)).ask('Hello')).toEqual({ state: 'not_started' });
  write(join(hermes.home, '.env'), '');
  expect(await problem()).toMatch('/sethome');
  hermes.setConfig('platforms.api_server', undefined);
  expect(await problem()).toMatch('API_SERVER_ENABLED=true');
});

test('a Hermes that wants its key for the health check gets it, also where its process cannot be seen', async () => {
  const [hermes, other] = [await hermesHome({ health_needs_key: true }), await hermesHome()];
  await hermes.start();
  const problem = async (home = hermes) => (await backendFor(home)).backend.problem();
  expect(await problem()).toBeUndefined();
  expect((await (await backendFor(hermes)).ask('Hello')).state).toBe('completed');
  other.setConfig('platforms.api_server.extra.port', hermes.port);
  expect(await problem(other)).toMatch('is not the gateway of');
  write(join(hermes.home, 'gateway.pid'), String(process.pid));
  expect(await problem()).toBeUndefined();
  hermes.setConfig('platforms.api_server.extra.key', 'FAKESECRET-changed');
  expect(await problem()).toMatch('refuses the key');
});

test('a message that Hermes would cut short fails, and starts no turn', async () => {
  const hermes = await hermesHome();
  await hermes.start();
  const { ask } = await backendFor(hermes);
  expect(await ask(`Long ${'x'.repeat(65_536)}`)).toEqual({ state: 'failed', reason: expect.stringMatching('65,536') });
  expect(sessionsHolding(hermes, 'Long x')).toEqual([]);
  expect((await ask('😀'.repeat(60_000))).state).toBe('completed');
});

test('Hermes 0.11 is used once its limits are accepted, and its errors are not answers', async () => {
  const hermes = await hermesHome({ version: '0.11' });
  await hermes.start();
  expect(await (await backendFor(hermes)).backend.problem()).toMatch('allow_overlap');
  expect(await (await backendFor(hermes, { allow_overlap: true })).backend.problem()).toMatch('no `hermes send`');
  const { backend, ask } = await backendFor(hermes, { allow_overlap: true, show: false });
  expect(await backend.problem()).toBeUndefined();
  expect((await ask('Hello there')).state).toBe('completed');
  expect(sessionsHolding(hermes, 'Hello there')).toEqual([SAMPLE_SESSIONS.chat]);
  expect(await ask('PRACTICE_FAIL')).toEqual({ state: 'failed', reason: expect.not.stringMatching('Error code') });
});

test('cpr hermes-plugin installs the plugin, and leaves the config of Hermes alone', async () => {
  const hermes = await hermesHome();
  await backendFor(hermes);
  const before = hermes.read('config.yaml');
  expect((await hermes.user.cpr('hermes-plugin')).stdout).toMatch('hermes -p default plugins enable agent-cpr');
  expect(JSON.parse(hermes.read('plugins/agent-cpr/command.json')).slice(-3)).toEqual([
    '--config',
    hermes.user.configFile,
    'peers',
  ]);
  expect(hermes.read('plugins/agent-cpr/__init__.py')).toMatch('register_command("a2a"');
  expect(hermes.read('config.yaml')).toBe(before);
});
