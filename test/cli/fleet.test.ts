import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { answerRollCalls, beatOf } from '../client/beats.ts';
import { respond } from '../client/responder.ts';
import { patient, writeConfig } from '../support/daemon.ts';
import { startNats } from '../support/nats.ts';
import { account, type Account } from '../support/processes.ts';
import { eventually, freePort } from '../support/scratch.ts';

async function fleet(user: Account, url: string) {
  const { status, stdout } = await user.cpr('fleet', '--json', '--timeout', '30s', '--nats', url);
  return { status, ...JSON.parse(stdout) };
}

test('a real daemon is shown well, then on hold, and once killed silent with the date of its last beat', async () => {
  const { user, nats, daemon, first } = await patient({ config: { name: 'rune' } });
  const well = await eventually(async () => {
    const seen = await fleet(user, nats.url);
    expect(seen).toMatchObject({ status: 0, ok: true });
    return seen.agents.find(({ agent }) => agent === 'rune');
  });
  expect(well).toMatchObject({ state: 'running', gateway: { pid: first.pid } });
  const { held_until } = (await daemon.ask('hold')).result;
  const [held] = (await fleet(user, nats.url)).agents;
  expect(held).toMatchObject({ ok: true, held_until });
  await daemon.kill();
  expect(await fleet(user, nats.url)).toMatchObject({
    status: 1,
    agents: [{ agent: 'rune', state: 'silent', last_seen: held.last_seen, version: well.version }],
  });
});

test('trouble comes first, names come from subjects, and remote text cannot steer the terminal', async () => {
  const nats = await startNats();
  const peer = await nats.client();
  const user = account();
  writeConfig(user, { peers: { old: {}, able: {}, zed: {} } });
  await respond(peer, 'agents.cpr.old', () => ({ status: 'alive' }));
  const dead = { state: 'dead', pid: null, uptime_s: null, problem: 'It \x1b[2Jcrashed.\nforged' };
  await answerRollCalls(peer, [
    ['junk', '{"agent":'],
    ['able', beatOf('someone-else', { peers: { lost: { last_seen: null, left: false } } })],
    ['zed', beatOf('zed', { gateway: dead })],
  ]);
  const { status, stdout } = await user.cpr('fleet', '--timeout', '30s', '--nats', nats.url);
  expect(stdout.split('\n').slice(1, 7)).toEqual([
    expect.stringMatching(/^zed +dead .* It crashed\. forged$/),
    expect.stringMatching(/^lost +silent .* never /),
    expect.stringMatching(/^old +no heartbeat .* An older daemon/),
    expect.stringMatching(/^able +running +1m 30s +1\.2\.3 +mink /),
    '',
    '4 agents: 1 dead, 1 silent, 1 no heartbeat, 1 well. Skipped 1 unreadable heartbeat.',
  ]);
  expect(status).toBe(1);
});

test('an empty fleet is not well, a missing server is 3, and a deaf login is told so', async () => {
  const [open, strict] = await Promise.all([
    startNats(),
    startNats({ config: 'authorization { users: [{ user: a, password: b, permissions: { subscribe: "x" } }] }' }),
  ]);
  const empty = await account().cpr('fleet', '--timeout', '100ms', '--nats', open.url);
  expect(empty).toMatchObject({ status: 1, stdout: expect.stringContaining('No agent is heard') });
  expect(await fleet(account(), `nats://127.0.0.1:${await freePort()}`)).toMatchObject({ status: 3 });
  expect(await fleet(account({ NATS_USER: 'a', NATS_PASSWORD: 'b' }), strict.url)).toMatchObject({
    status: 1,
    error: { code: 'forbidden', message: expect.stringContaining('hear heartbeats') },
  });
});

test('a planned stop that --watch heard is remembered', async () => {
  const { user, nats, daemon } = await patient({ running: false, config: { name: 'rune' } });
  const watch = user.start([...ownProgram('cpr'), 'fleet', '--watch', '--nats', nats.url]);
  await watch.printed('rune');
  daemon.child.kill('SIGTERM');
  await watch.printed('rune  left');
  watch.child.kill('SIGINT');
  await Promise.all([watch.ended, daemon.ended]);
  expect(await fleet(user, nats.url)).toMatchObject({ status: 1, agents: [{ state: 'left', left: 'stopped' }] });
});

test('the agent that cpr init made is expected before it has ever run', async () => {
  const [user, nats] = [account(), await startNats()];
  await user.cpr('init', '--name', 'rune', '--port', String(await freePort()));
  // Only the mesh's record is left to name it.
  writeConfig(user, { name: 'laptop' });
  expect((await fleet(user, nats.url)).agents).toMatchObject([{ agent: 'rune', state: 'silent', last_seen: null }]);
});

test('--watch calls an agent unknown while the server is away, and silent only when its own beats stop', async () => {
  const { user, nats, daemon } = await patient({ config: { name: 'rune', watch: { every: '200ms' } } });
  const watch = user.start([...ownProgram('cpr'), 'fleet', '--watch', '--json', '--nats', nats.url]);
  const lines = () =>
    watch.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const shows = (state: string) => eventually(() => expect(lines().at(-1)).toMatchObject({ agent: 'rune', state }));
  await shows('running');
  await nats.stop();
  await shows('unknown');
  expect(lines().at(-2)).toMatchObject({ type: 'server', connected: false });
  await startNats({ port: nats.port });
  await shows('running');
  await daemon.kill();
  await shows('silent');
  watch.child.kill('SIGINT');
  expect(await watch.ended).toMatchObject({ status: 0, stderr: '' });
});
