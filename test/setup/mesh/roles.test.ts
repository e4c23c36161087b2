import { join } from 'node:path';
import { connectBus, type NatsConnection } from '@agent-cpr/bus';
import { calls, permissionsOf, VERBS } from '@agent-cpr/calls';
import { newSeed, userKeyFrom, type Mesh } from '@agent-cpr/config';
import { ROLE_NAMES, type Role } from '@agent-cpr/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { renderServerConfig } from '../../../packages/setup/src/mesh/server-config.ts';
import { account } from '../../support/processes.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';
import { runDaemon, runServer } from './support.ts';

const MEMBERS: Role[] = ['operator', 'agent', 'viewer'];
const PLAIN: Role[] = ['operator', 'agent', 'guest'];
const RESPONDERS: Role[] = ['agent', 'worker', 'orchestrator', 'gate'];
const CALLERS = {
  read: [...MEMBERS, 'ops'],
  ops: ['operator', 'ops'],
  change: ['operator', 'agent'],
  admin: ['operator'],
  work: ['worker'],
  send: ['operator', 'agent', 'worker', 'orchestrator'],
  mail: ['operator', 'agent'],
  bridge: ['agent'],
};

/** Who may use each subject, where ME is one's own name. Every role that is not listed must be refused. */
const MAY: Record<'publish' | 'subscribe', Record<string, Role[]>> = {
  publish: {
    'agents.cpr.rune': PLAIN,
    'agents.cpr.rune.ME': MEMBERS,
    'agents.cpr.rune.clomp': [],
    'agents.cpr.reply.ME': ['agent'],
    'agents.cpr.reply.bot.status.1': ['agent'],
    '_INBOX.x': ['agent'],
    'mesh.inbox.clomp.x': RESPONDERS,
    'mesh.beat.ME': ['agent'],
    'mesh.beat.rune': [],
    'mesh.rollcall': [...MEMBERS, 'ops'],
    'mesh.watch.rune.ME': ['agent'],
    'mesh.watch.ME.rune': [],
    'mesh.event.ME.command': ['operator', 'agent', 'orchestrator'],
    'mesh.event.rune.command': [],
    'mesh.call.run.clomp': [],
    'mesh.call.claim.clomp': [],
    ...Object.fromEntries(VERBS.map((verb) => [`mesh.call.${verb}.ME`, CALLERS[calls[verb].access]])),
    'mesh.tick.x': ['orchestrator'],
    'mesh.spawn.rune': ['orchestrator'],
    'mesh.stop.rune': ['orchestrator'],
    'mesh.deliver.rune': ['orchestrator'],
    'mesh.mail.rune': ['orchestrator'],
    'mesh.muster': ['orchestrator'],
    'mesh.leader': ['orchestrator'],
    'mesh.stored': ['orchestrator'],
    'mesh.worker.ME': ['worker'],
    'mesh.worker.rune': [],
    'mesh.tail.rune.ME': ['operator', 'agent'],
    'mesh.tail.rune.clomp': [],
    'mesh.team.bus.key.ME': ['operator', 'agent', 'team'],
    'mesh.team.bus.key.clomp': [],
    'mesh.team.open.all.ME': ['operator', 'agent', 'team'],
    'mesh.team.open.rune.clomp': [],
    'mesh.team.log.rune.ME': ['operator', 'agent'],
    'mesh.team.log.rune.clomp': [],
    'mesh.team.probe.rune.ME': ['operator'],
    'mesh.team.probe.rune.clomp': [],
    'mesh.facts.ME': ['operator', 'agent'],
    'mesh.facts.rune': ['operator'],
    'mesh.gate.issues.ME': ['operator', 'agent', 'ops'],
    'mesh.gate.issues.clomp': [],
    '$JS.API.STREAM.CREATE.x': ['orchestrator'],
    '$KV.jobs.x': [],
    '$SYS.REQ.SERVER.PING': [],
    'store.x': ['orchestrator'],
  },
  subscribe: {
    'agents.cpr.ME': ['agent'],
    'agents.cpr.ME.*': ['agent'],
    'agents.cpr.rune': [],
    'agents.cpr.rune.*': [],
    'agents.cpr.*': [],
    'agents.cpr.*.*': [],
    'agents.cpr.*.ME': [],
    'agents.cpr.>': [],
    'agents.cpr.reply.>': PLAIN,
    '_INBOX.>': PLAIN,
    'mesh.inbox.ME.>': [...MEMBERS, 'worker', 'orchestrator', 'team', 'ops'],
    'mesh.inbox.clomp.>': [],
    'mesh.inbox.*.>': [],
    'mesh.beat.*': [...MEMBERS, 'ops'],
    'mesh.event.>': [...MEMBERS, 'orchestrator'],
    'mesh.rollcall': ['agent'],
    'mesh.watch.rune.*': ['agent'],
    'mesh.call.*.*': ['orchestrator'],
    'mesh.call.apply.operator': ['orchestrator'],
    'mesh.worker.*': ['orchestrator'],
    'mesh.stored': ['orchestrator'],
    'mesh.tick.*': ['operator'],
    'mesh.spawn.*': ['operator'],
    'mesh.spawn.ME': ['operator', 'worker'],
    'mesh.stop.ME': ['worker'],
    'mesh.stop.rune': [],
    'mesh.deliver.ME': ['worker'],
    'mesh.deliver.rune': [],
    'mesh.mail.ME': ['agent'],
    'mesh.mail.rune': [],
    'mesh.muster': ['worker'],
    'mesh.leader': ['operator', 'agent'],
    'mesh.tail.ME.*': ['worker'],
    'mesh.tail.rune.*': [],
    'mesh.team.bus.key.*': ['worker'],
    'mesh.team.open.all.*': ['worker'],
    'mesh.team.open.ME.*': ['worker'],
    'mesh.team.open.rune.*': [],
    'mesh.team.log.ME.*': ['worker'],
    'mesh.team.log.rune.*': [],
    'mesh.team.probe.ME.*': ['worker'],
    'mesh.team.probe.rune.*': [],
    'mesh.facts.*': ['orchestrator'],
    'mesh.gate.ME.*': ['gate'],
    'mesh.gate.issues.*': [],
    'mesh.gate.*.*': [],
    'store.>': [],
    'mesh.>': [],
    '$JS.>': [],
    '>': [],
  },
};

/** A real server from the generated config, with an identity for each role, and the agents rune and clomp. */
async function meshOfAllRoles() {
  const user = account();
  const server = { name: 'n1', address: '127.0.0.1', listen: '127.0.0.1', port: await freePort() };
  const url = `nats://127.0.0.1:${server.port}`;
  const keyOf = (name: string) => join(user.home, `${name}.nk`);
  const named = ROLE_NAMES.filter((role) => role !== 'guest').map((role): [string, Role] => [role, role]);
  named.push(['rune', 'agent'], ['clomp', 'agent'], ['facts-rune', 'ops']);
  const identities = named.map(([name, role]) => {
    const seed = newSeed();
    write(keyOf(name), seed);
    return { name, roles: [role], public_key: userKeyFrom(seed)!.publicKey, origin: 'init' as const };
  });
  const mesh: Mesh = { id: 'x', revision: 1, made_by: 'init', guest: true, tls: false, servers: [server], identities };
  const paths = { pidFile: join(user.home, 'pid'), storeFolder: user.home, ca: '', cert: '', key: '' };
  await runServer(user, write(join(user.home, 'nats.conf'), renderServerConfig(mesh, server, paths)));
  const login = async (name: string) => {
    const nkey = name === 'guest' ? undefined : keyOf(name);
    const connection = await connectBus({ servers: [url], nkey }, { label: name, timeoutMs: 30_000 });
    onTestFinished(() => connection.close());
    return connection;
  };
  return { user, url, keyOf, login };
}

function refusalsOn(connection: NatsConnection) {
  const refusals: string[] = [];
  void (async () => {
    for await (const status of connection.status()) if (status.type === 'error') refusals.push(status.error.message);
  })();
  return refusals;
}

test.for(ROLE_NAMES)('a real server lets the role %s do its job and nothing else', async (role) => {
  const connection = await (await meshOfAllRoles()).login(role);
  const refusals = refusalsOn(connection);
  const own = (subject: string) => subject.replace('ME', role);
  for (const subject of Object.keys(MAY.publish)) connection.publish(own(subject));
  for (const subject of Object.keys(MAY.subscribe)) connection.subscribe(own(subject), { callback() {} });
  // Refusals come in order, so this one is the last.
  connection.publish('last');
  await eventually(() => expect(refusals.at(-1)).toContain('"last"'));

  for (const [side, verb] of [
    ['publish', 'Publish'],
    ['subscribe', 'Subscription'],
  ] as const) {
    const subjects = Object.keys(MAY[side]);
    const allowed = subjects.filter((one) => !refusals.some((text) => text.includes(`${verb} to "${own(one)}"`)));
    expect(allowed, side).toEqual(subjects.filter((one) => MAY[side][one].includes(role)));
  }
});

test('the ops identity facts-HOST may push the facts of that host alone', async () => {
  const connection = await (await meshOfAllRoles()).login('facts-rune');
  const refusals = refusalsOn(connection);
  for (const host of ['rune', 'facts-rune', 'clomp']) connection.publish(`mesh.facts.${host}`);
  await eventually(() => expect(refusals.at(-1)).toContain('"mesh.facts.clomp"'));
  expect(refusals).toEqual([expect.stringContaining('"mesh.facts.facts-rune"'), expect.any(String)]);
});

test('no role may answer wherever it is asked, and no roles at all means no rights', () => {
  expect(Object.keys(permissionsOf('x', ROLE_NAMES))).toEqual(['publish', 'subscribe']);
  expect(permissionsOf('x', [])).toEqual({ publish: { deny: ['>'] }, subscribe: { deny: ['>'] } });
});

test('a real daemon works within the agent role, applies allow by sender, and keeps the reply rules', async () => {
  const { user, url, keyOf, login } = await meshOfAllRoles();
  const [operator, viewer, guest, clomp] = await Promise.all(['operator', 'viewer', 'guest', 'clomp'].map(login));
  const heard: string[] = [];
  for (const subject of ['mesh.beat.*', 'mesh.event.>', 'mesh.watch.*.*', 'mesh.inbox.clomp.>'])
    clomp.subscribe(subject, { callback: (_, message) => void heard.push(message.subject) });
  await clomp.flush();
  write(
    user.configFile,
    `name: rune\nnats: { servers: [${url}], nkey: ${keyOf('rune')} }\nwatch: { every: 100ms, grace: 200ms }\n` +
      'peers: { clomp: {} }\nallow: { operator: all, viewer: [ping], unproven: [ping] }\n' +
      `targets: { nowhere: { webhook: "http://127.0.0.1:${await freePort()}/" } }\nalerts: [nowhere]\n`,
  );
  const daemon = await runDaemon(user);
  await eventually(() => expect(heard).toContain('mesh.beat.rune'));
  const ask = async (from: NatsConnection, subject: string, reply: string, body: object) =>
    (await from.request(subject, JSON.stringify(body), { reply, noMux: true, timeout: 30_000 })).json();
  const hold = { command: 'hold', source: 'operator' };
  const forbidden = { error: { code: 'forbidden' } };

  operator.publish('agents.cpr.rune.operator', JSON.stringify(hold), { reply: 'mesh.inbox.clomp.x' });
  const status = await ask(operator, 'agents.cpr.rune.operator', 'mesh.inbox.operator.1', { command: 'status' });
  expect(status).toMatchObject({ ok: true, result: { held_until: null } });
  const astray = { command: 'ping', reply_to: 'mesh.inbox.clomp.y' };
  expect(await ask(viewer, 'agents.cpr.rune.viewer', 'mesh.inbox.viewer.1', astray)).toMatchObject({ ok: true });
  expect(await ask(guest, 'agents.cpr.rune', '_INBOX.1', astray)).toMatchObject({ error: { code: 'bad_request' } });
  expect(await ask(guest, 'agents.cpr.rune', '_INBOX.2', { command: 'ping' })).toMatchObject({ ok: true });
  expect(await ask(guest, 'agents.cpr.rune', '_INBOX.3', hold)).toMatchObject(forbidden);
  expect(await ask(viewer, 'agents.cpr.rune.viewer', 'mesh.inbox.viewer.2', hold)).toMatchObject(forbidden);
  expect(await ask(operator, 'agents.cpr.rune.operator', 'mesh.inbox.operator.2', hold)).toMatchObject({ ok: true });

  await eventually(() =>
    expect(heard).toEqual(expect.arrayContaining(['mesh.event.rune.command', 'mesh.watch.clomp.rune'])),
  );
  daemon.child.kill('SIGTERM');
  expect((await daemon.ended).stderr).not.toMatch(/violation|server refused/i);
  expect(heard.filter((subject) => subject.startsWith('mesh.inbox'))).toEqual([]);
});
