import { readFileSync, writeFileSync } from 'node:fs';
import { heartbeatSchema } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { awaitBeats, patient, startDaemon, writeConfig } from '../../support/daemon.ts';
import { startNats } from '../../support/nats.ts';
import { pager } from '../../support/pager.ts';
import { account } from '../../support/processes.ts';

const WATCH = { every: '100ms', grace: '1s' };
/** Beats that outlast the grace, the ping and the election. */
const PAST_GRACE = 30;

async function mesh() {
  const [nats, phone] = await Promise.all([startNats(), pager()]);
  const join = async (name: string, peers: string[] = [], watch = {}, server = nats) => {
    const user = account();
    writeConfig(user, {
      ...phone.config,
      watch: { ...WATCH, ...watch },
      peers: Object.fromEntries(peers.map((peer) => [peer, null])),
    });
    return { ...(await startDaemon(user, server, name)), user };
  };
  return { nats, phone, join };
}

test('three watchers send one alert for a silent peer, and another sends the all-clear when the first is gone', async () => {
  const { nats, phone, join } = await mesh();
  const clomp = await join('clomp');
  const names = ['alto', 'bo', 'rune'];
  const watchers = await Promise.all(names.map((name) => join(name, ['clomp'])));
  await awaitBeats(clomp.connection, 'clomp', 2);
  await clomp.kill();
  await phone.expectStages('peer-clomp opened');
  await awaitBeats(clomp.connection, 'rune', PAST_GRACE);
  expect(phone.alerts).toMatchObject([
    { title: 'clomp is silent', text: expect.stringContaining('cpr recover clomp') },
  ]);

  const speaker = names.indexOf(phone.alerts[0].agent);
  await watchers[speaker].kill();
  await Promise.any(watchers.map(({ printed }) => printed('Took over reporting')));
  await startDaemon(clomp.user, nats, 'clomp');
  await phone.expectStages('peer-clomp opened', 'peer-clomp cleared');
});

test('a planned stop, a reboot within its grace and an older daemon without heartbeats raise nothing', async () => {
  const { nats, phone, join } = await mesh();
  const other = await nats.client();
  other.subscribe('agents.cpr.older', {
    callback: (_, message) => other.publish(message.json<{ reply_to: string }>().reply_to, '{"pong":true}'),
  });
  const clomp = await join('clomp');
  const beat = heartbeatSchema.parse(
    (await other.subscribe('mesh.beat.clomp', { max: 1 })[Symbol.asyncIterator]().next()).value.json(),
  );
  const rebooting = setInterval(
    () => other.publish('mesh.beat.alto', JSON.stringify({ ...beat, leaving: 'shutdown' })),
    20,
  );
  await join('rune', ['clomp', 'older', 'alto']);
  await awaitBeats(other, 'clomp', 3).finally(() => clearInterval(rebooting));
  clomp.child.kill('SIGTERM');
  await awaitBeats(other, 'rune', PAST_GRACE);
  expect(phone.alerts).toEqual([]);
});

test('losing the server is one alert about the server, and none about the peers', async () => {
  const { nats, phone, join } = await mesh();
  const peers = await Promise.all(['alto', 'clomp'].map((name) => join(name, [], { grace: '1h' })));
  await join('rune', ['alto', 'clomp'], { grace: '3s' });
  await awaitBeats(peers[0].connection, 'alto', 2);
  await nats.stop();
  await phone.expectStages('server opened');
  const back = await startNats({ port: nats.port });
  await awaitBeats(await back.client(), 'rune', 50);
  await phone.expectStages('server opened', 'server cleared');
});

test('a watcher that was suspended blames nobody when it wakes', async () => {
  const { phone, join } = await mesh();
  const clomp = await join('clomp');
  const rune = await join('rune', ['clomp']);
  rune.child.kill('SIGSTOP');
  await awaitBeats(clomp.connection, 'clomp', 20);
  rune.child.kill('SIGCONT');
  await awaitBeats(clomp.connection, 'rune', 10);
  expect(phone.alerts).toEqual([]);
});

test('a watcher reports the gateway of a peer that has no alert target of its own', async () => {
  const { phone, join } = await mesh();
  const { nats, daemon, first } = await patient({ config: { watch: WATCH } });
  await join('clomp', ['rune'], {}, nats);
  first.child.kill('SIGKILL');
  await phone.expectStages('peer-rune opened');
  expect(phone.alerts[0].title).toMatch(/^rune's gateway on .* is dead$/);
  await daemon.ask('restart-gateway', { confirm: true });
  await phone.expectStages('peer-rune opened', 'peer-rune cleared');
});

test('a server that refuses the login is not said to be lost', async () => {
  const { nats, phone, join } = await mesh();
  await join('rune', [], { grace: '3s' });
  writeFileSync(nats.file, `${readFileSync(nats.file, 'utf8')}\nauthorization { token: other }`);
  process.kill(nats.pid, 'SIGHUP');
  await phone.expectStages('server opened');
  expect(phone.alerts[0]).toMatchObject({
    title: expect.stringContaining('is refused by'),
    text: expect.stringContaining('revoked'),
  });
});
