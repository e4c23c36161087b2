import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, connectWith, type LinkOptions } from '@agent-cpr/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startNats } from '../support/nats.ts';
import { eventually, freePort, scratch, write } from '../support/scratch.ts';
import { failure, PONG, respond, RESTARTED, success } from './responder.ts';

async function clientOf(url: string, nats: object = {}, options: LinkOptions = {}) {
  const client = await connectWith({ name: 'clomp', nats: { servers: [url], ...nats } }, options);
  onTestFinished(() => client.close());
  return client;
}

async function mesh(settings: object = {}, options: LinkOptions = {}) {
  const nats = await startNats();
  return { nats, peer: await nats.client(), client: await clientOf(nats.url, settings, options) };
}

test('a plain request names one public inbox, both in the body and as its reply subject', async () => {
  const { peer, client } = await mesh();
  const { heard } = await respond(peer, 'agents.cpr.rune', (one) => success(one, PONG));
  expect(await client.ping('rune')).toEqual(PONG);
  expect(heard[0].reply).toMatch(/^agents\.cpr\.reply\./);
  expect(heard[0].body).toEqual({ command: 'ping', params: {}, source: 'clomp', reply_to: heard[0].reply });
});

test('a sender uses its own subject and inbox, and the plain subject only when nobody listens there', async () => {
  const { peer, client } = await mesh({ sender: 'ops' });
  const plain = await respond(peer, 'agents.cpr.*', (one) => success(one, PONG));
  const proven = await respond(peer, 'agents.cpr.rune.ops', (one) =>
    failure(one, { code: 'forbidden', message: 'No.' }),
  );
  await respond(peer, 'agents.cpr.slow.ops', () => undefined);

  await expect(client.ping('rune')).rejects.toMatchObject({ code: 'forbidden' });
  await expect(client.ping('slow', {}, { timeoutMs: 50 })).rejects.toThrow();
  await client.ping('old');
  expect(proven.heard[0].reply).toMatch(/^mesh\.inbox\.ops\./);
  expect(proven.heard[0].body).not.toHaveProperty('reply_to');
  expect(plain.heard.map(({ subject }) => subject)).toEqual(['agents.cpr.old']);
});

test('a daemon that starts between the two tries is asked again as the sender', async () => {
  const { peer, client } = await mesh({ sender: 'ops' });
  await respond(peer, 'agents.cpr.*', async (one) => {
    if (one.subject.endsWith('rune')) await respond(peer, 'agents.cpr.rune.ops', (next) => success(next, RESTARTED));
    return failure(one, { code: 'forbidden', message: 'Guests may only ping.' });
  });
  expect(await client.restartGateway('rune', { confirm: true })).toEqual(RESTARTED);
  await expect(client.restartGateway('clomp', { confirm: true })).rejects.toMatchObject({ code: 'forbidden' });
});

test('a restricted login learns that a daemon is missing, and that another name is not its own', async () => {
  const permissions = { publish: { allow: ['agents.cpr.*.ops'] }, subscribe: { allow: ['mesh.inbox.ops.>'] } };
  const nats = await startNats({
    config: `authorization: ${JSON.stringify({ users: [{ user: 'ops', password: 'pw', permissions }] })}`,
  });
  const own = await clientOf(nats.url, { user: 'ops', password: 'pw', sender: 'ops' });
  await expect(own.ping('rune')).rejects.toMatchObject({ code: 'no_daemon' });
  const other = await clientOf(nats.url, { user: 'ops', password: 'pw', sender: 'root' });
  await expect(other.ping('rune')).rejects.toMatchObject({ code: 'forbidden' });
});

test('connect takes the config file, and its options beat it', async () => {
  const nats = await startNats({ config: 'authorization { token: right }' });
  await respond(await nats.client({ token: 'right' }), 'agents.cpr.rune', (one) => success(one, PONG));
  const config = write(join(scratch(), 'config.yaml'), 'nats: { token: wrong }');
  await expect(connect({ config, servers: nats.url })).rejects.toMatchObject({ code: 'forbidden' });
  const client = await connect({ config, servers: [nats.url], login: { token: 'right' } });
  expect(await client.ping('rune').finally(() => client.close())).toEqual(PONG);
});

test("a login that is passed to connect keeps the config's other routes", async () => {
  const config = write(join(scratch(), 'config.yaml'), 'peers: { clomp: { kubectl: clomp-0 } }');
  const bin = scratch();
  const reply = JSON.stringify({ ok: true, agent: 'clomp', command: 'ping', result: PONG });
  write(join(bin, 'kubectl'), `#!/bin/sh\necho '${reply}'\n`, 0o755);
  vi.stubEnv('PATH', bin);
  onTestFinished(() => void vi.unstubAllEnvs());
  const client = await connect({ config, via: 'kubectl', login: { token: 'right' } });
  expect(await client.ping('clomp').finally(() => client.close())).toEqual(PONG);
});

test('each mutating call gets a new id unless it is given one', async () => {
  const { peer, client } = await mesh();
  const { heard } = await respond(peer, 'agents.cpr.rune', (one) => success(one, RESTARTED));
  for (const id of [undefined, undefined, 'mine']) await client.restartGateway('rune', { confirm: true }, { id });
  const ids = heard.filter(({ body }) => body.command !== 'ping').map(({ body }) => body.id);
  expect(ids).toEqual([expect.any(String), expect.any(String), 'mine']);
  expect(ids[0]).not.toBe(ids[1]);
});

test('call returns a refusal, and a method throws it with its next step and log', async () => {
  const { peer, client } = await mesh();
  const error = { code: 'failed', message: 'It exited.', next_step: 'Read the log.', log: ['boom'] };
  await respond(peer, 'agents.cpr.rune', (one) => failure(one, error));
  expect(await client.call('rune', 'status')).toEqual({ ok: false, agent: 'rune', command: 'status', error });
  await expect(client.status('rune')).rejects.toMatchObject({
    code: 'failed',
    nextStep: 'Read the log.',
    log: ['boom'],
  });
});

test('a foreign reply comes back from call, and is never passed off as a typed result', async () => {
  const { peer, client } = await mesh();
  const replies: Record<string, unknown> = { ping: { pong: true }, status: { error: 'no pid file' }, logs: '<html>' };
  await respond(peer, 'agents.cpr.old', ({ body }) => replies[body.command]);
  expect(await client.call('old', 'ping')).toEqual({ pong: true });
  await expect(client.ping('old')).rejects.toMatchObject({ code: 'foreign_reply', cause: { pong: true } });
  await expect(client.status('old')).rejects.toMatchObject({ code: 'failed' });
  await expect(client.call('old', 'logs')).rejects.toThrow('not a JSON object: "<html>"');
});

test('a dry run is not sent to an older daemon, which would remove the session', async () => {
  const { peer, client } = await mesh();
  const { heard } = await respond(peer, 'agents.cpr.old', () => ({ ok: true }));
  await expect(client.call('old', 'kill-session', { session_id: 's1', dry_run: true })).rejects.toThrow('no dry run');
  expect(heard.map(({ body }) => body.command)).toEqual(['ping']);
});

test('bad input is refused before anything is sent', async () => {
  const { peer, client } = await mesh();
  const { heard } = await respond(peer, 'agents.cpr.>', () => ({}));
  const codes = [
    client.callRaw('rune.ops', 'ping'),
    client.callRaw('*', 'ping'),
    client.callRaw('rune', 'ping', {}, { timeoutMs: NaN }),
    client.callRaw('rune', 'hold', {}, { id: '' }),
    client.callRaw('rune', 'kill-session', { session_id: '../x' }),
    client.callRaw('rune', 'ping', { padding: 'x'.repeat(70_000) }),
    client.callRaw('rune', 'restart-gateway', { confirm: 'true' }),
  ].map((call) => call.catch((error) => error.code));
  expect((await Promise.all(codes)).join()).toBe('usage,usage,usage,usage,bad_request,bad_request,confirm_required');
  expect(heard).toEqual([]);
});

test('no server, no daemon and a slow daemon are told apart, each with a next step', async () => {
  const { peer, client } = await mesh();
  await respond(peer, 'agents.cpr.slow', () => undefined);
  const told = (code: string, step: string) => ({ code, nextStep: expect.stringContaining(step) });
  await expect(clientOf(`nats://127.0.0.1:${await freePort()}`)).rejects.toMatchObject(told('no_server', '--nats'));
  await expect(client.ping('nobody')).rejects.toMatchObject(told('no_daemon', 'Check the name'));
  await expect(client.ping('slow', {}, { timeoutMs: 50 })).rejects.toMatchObject(told('timeout', '--timeout'));
  await expect(client.restartGateway('slow', { confirm: true }, { timeoutMs: 50 })).rejects.toMatchObject(
    told('timeout', 'It may still finish: `cpr status slow` shows the outcome (last_repair)'),
  );
});

test('a frozen server is not blamed on the daemon', async () => {
  const { nats, client } = await mesh();
  process.kill(nats.pid, 'SIGSTOP');
  const threads = `/proc/${nats.pid}/task`;
  await eventually(() => {
    for (const id of readdirSync(threads)) expect(readFileSync(join(threads, id, 'stat'), 'utf8')).toContain(') T ');
  });
  await expect(client.ping('rune', {}, { timeoutMs: 50 })).rejects.toMatchObject({ code: 'no_server' });
  process.kill(nats.pid, 'SIGCONT');
});

test('a slow call ends when its daemon goes away', async () => {
  const { peer, client } = await mesh();
  const daemon = await respond(peer, 'agents.cpr.rune', () => void daemon.leave());
  await expect(client.restartGateway('rune', { confirm: true })).rejects.toMatchObject({
    code: 'no_daemon',
    message: "rune's daemon went away before it answered restart-gateway.",
  });
});

test.for([false, true])('a slow call ends when the server is lost (reconnect: %s)', async (reconnect) => {
  const { nats, peer, client } = await mesh({}, { reconnect });
  await respond(peer, 'agents.cpr.rune', () => void nats.stop());
  await expect(client.restartGateway('rune', { confirm: true })).rejects.toMatchObject({
    code: 'no_server',
    nextStep: expect.stringContaining('may still finish'),
  });
  await expect(client.ping('rune')).rejects.toThrow('Nothing was sent');
});

test('a client works again once its server is back', async () => {
  const { nats, client } = await mesh();
  await nats.stop();
  const again = await startNats({ port: nats.port });
  await respond(await again.client(), 'agents.cpr.rune', (one) => success(one, PONG));
  await eventually(async () => expect(await client.ping('rune')).toEqual(PONG));
});
