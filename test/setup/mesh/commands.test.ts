import { existsSync, readdirSync, readFileSync, statSync, writeFileSync, appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig, rosterNames } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { connect } from '@nats-io/transport-node';
import { expect, test } from 'vitest';
import { account, type Account } from '../../support/processes.ts';
import { needProgram } from '../../support/programs.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';
import { fileOf, founder, json, runDaemon, runServer } from './support.ts';

const modeOf = (path: string) => statSync(path).mode & 0o777;
const textOf = (path: string) => readFileSync(path, 'utf8');
const filesOf = (user: Account) =>
  Object.fromEntries(
    readdirSync(fileOf(user), { recursive: true, encoding: 'utf8' })
      .filter((name) => !name.startsWith('state') && statSync(fileOf(user, name)).isFile())
      .map((name) => [name, textOf(fileOf(user, name))]),
  );

test('a host is invited, joins, rescues the first, and is cut off', async () => {
  const { user, url } = await founder();
  await runServer(user);
  const daemon = await runDaemon(user);
  await expect(connect({ servers: url })).rejects.toThrow(/Authorization/);

  const invited = await json(user, 'invite', 'clomp');
  expect(invited).toMatchObject({ status: 0, verified: true, daemon_reloaded: true });
  expect([invited.file, fileOf(user, 'keys/clomp.nk'), fileOf(user, 'keys')].map(modeOf)).toEqual([
    0o600, 0o600, 0o700,
  ]);
  await daemon.printed('Reloaded the config');

  const other = account();
  const resaved = write(join(other.home, 'mail.txt'), `\ufeff${textOf(invited.file).replaceAll('\n', '\r\n')}`);
  const joined = await other.cpr('join', resaved);
  expect(joined.stdout).toMatch(/accepts the key[^]*Healing is on[^]*Delete the invitation/);
  expect(await loadConfig({}, other.env)).toMatchObject({ name: 'clomp', watch: { heal: true }, peers: { rune: {} } });
  const peer = await runDaemon(other);
  expect(await json(other, 'hold', 'rune')).toMatchObject({ ok: true });
  expect(await json(user, 'hold', 'clomp')).toMatchObject({ ok: true });
  expect(await json(other, 'hold', 'rune', '--as', 'operator')).toMatchObject({ error: { code: 'forbidden' } });
  expect(await rosterNames(await loadConfig({}, user.env))).toEqual(['rune', 'clomp']);

  expect(await json(user, 'revoke', 'clomp')).toMatchObject({ status: 0, verified: true, to_update: [] });
  await peer.printed('Lost the NATS server');
  expect(await json(other, 'ping', 'rune')).toMatchObject({ error: { code: 'forbidden' } });
  expect(await json(other, 'join', resaved)).toMatchObject({ status: 1, verified: false });
  expect(await json(user, 'revoke', 'clomp')).toMatchObject({ status: 0, changed: false, verified: true });
  expect(textOf(user.configFile)).not.toContain('clomp');

  const again = await json(user, 'invite', 'clomp');
  expect(await json(other, 'join', again.file)).toMatchObject({ verified: true });
  expect((await other.cpr('join', resaved)).stderr).toContain('older than');
  expect(JSON.stringify([invited, joined, again, daemon.output, peer.output])).not.toMatch(/SU[A-Z2-7]{56}/);
});

test('a second run changes nothing, and runs at the same time lose nothing', async () => {
  const { user } = await founder('--guest');
  await Promise.all(['a', 'b', 'c'].map((name) => user.cpr('invite', name)));
  expect((await rosterNames(await loadConfig({}, user.env))).sort()).toEqual(['a', 'b', 'c', 'rune']);
  appendFileSync(fileOf(user, 'nats-server.conf'), 'max_payload: 2MB\n');
  const before = filesOf(user);
  expect(await json(user, 'init')).toMatchObject({ created: false, guest: true });
  expect(await json(user, 'invite', 'a')).toMatchObject({ created: false, verified: false });
  expect(filesOf(user)).toEqual(before);
});

test('a key sends as its owner, and one of no known name uses the plain subject', async () => {
  const { user, url } = await founder();
  await user.cpr('invite', 'screen', '--role', 'viewer');
  await runServer(user);
  await runDaemon(user);
  const key = textOf(fileOf(user, 'keys/operator.nk'));
  const send = async (from: Account, file: string, command: string) => {
    const env = { NATS_URL: url, NATS_NKEY: write(join(from.home, file), key) };
    return JSON.parse((await from.start([...ownProgram('cpr'), command, 'rune', '--json'], { env }).ended).stdout);
  };
  const away = account();
  const replies = await Promise.all([
    send(user, 'seed.txt', 'release'),
    send(away, 'operator.nk', 'release'),
    send(away, 'seed.txt', 'ping'),
    send(away, 'misnamed.nk', 'ping'),
    send(away, 'other.txt', 'release'),
    json(user, 'release', 'rune', '--as', 'screen'),
  ]);
  expect(replies.map((reply) => reply.error?.message ?? 'ok')).toEqual([
    ...['ok', 'ok', 'ok', 'ok'],
    'A sender that is not proven may not run release on rune.',
    'screen may not run release on rune.',
  ]);
});

test("init keeps a config's comments, values and line ends", async () => {
  const user = account();
  const lines = [
    '# mine',
    'Name: rune # me',
    'Watch: { heal: false }',
    'gateway:',
    '  probe: 0123',
    'peers:',
    '  clomp:',
    'nats:',
  ];
  write(user.configFile, `\ufeff${lines.join('\r\n')}\r\n`);
  expect((await user.cpr('init')).stdout).toContain('Healing stays off');
  expect(textOf(user.configFile)).toMatch(/^\ufeff# mine\r\nName: rune # me\r\n[^]*probe: 0123\r\n/);
  expect(await loadConfig({}, user.env)).toMatchObject({
    watch: { heal: false },
    peers: { clomp: {} },
    nats: { sender: 'rune' },
    operator: { sender: 'operator' },
    allow: { unproven: ['ping', 'status'] },
  });
});

test('init takes no rights from an existing deployment', async () => {
  const user = account();
  write(user.configFile, 'nats: { servers: [nats://127.0.0.9:4222] }\n');
  const before = filesOf(user);
  expect(await user.cpr('init')).toMatchObject({ status: 2, stderr: expect.stringContaining('--print-permissions') });
  expect((await user.cpr('init', '--print-permissions')).stdout).toContain('agents.cpr.*.operator');
  expect(filesOf(user)).toEqual(before);

  write(user.configFile, 'name: rune\n');
  write(fileOf(user, 'state/agents/rune/ledger.json'), '');
  expect((await user.cpr('init')).stdout).toContain('keep every command');
  expect((await loadConfig({}, user.env)).allow?.unproven).toContain('restart-gateway');
});

test('wrong input is refused with its cause, and changes nothing', async () => {
  const { user } = await founder();
  const { file } = await json(user, 'invite', 'clomp');
  const whole = textOf(file);
  const other = account();
  const saved = (name: string, text: string) => write(join(other.home, name), text);
  const before = filesOf(user);
  const cases: [Account, string[], string][] = [
    [user, ['revoke', 'operator'], 'last operator'],
    [user, ['revoke', 'clmop'], 'Did you mean clomp?'],
    [user, ['invite', '../x'], 'cannot be a name'],
    [user, ['invite', 'clomp', '--role', 'operator'], 'as agent'],
    [user, ['invite', 'x', '--out', user.configFile], "is not x's invitation"],
    [user, ['init', '--name', 'other'], 'is the config of rune'],
    [user, ['join', file], 'a mesh of its own'],
    [other, ['invite', 'x'], 'There is no mesh'],
    [other, ['join', saved('cut', whole.slice(0, -40))], 'cut short'],
    [other, ['join', saved('newer', whole.replace('"format": 1', '"format": 2'))], 'newer agent-cpr'],
    [
      other,
      [
        'join',
        saved(
          'typo',
          whole.replace(/(?<="SU.{9})./, (char) => (char === 'A' ? 'B' : 'A')),
        ),
      ],
      'damaged',
    ],
  ];
  const outcomes = await Promise.all(cases.map(([who, args]) => who.cpr(...args)));
  expect(outcomes.map(({ stderr }) => stderr)).toEqual(cases.map(([, , cause]) => expect.stringContaining(cause)));
  expect(filesOf(user)).toEqual(before);
  expect(existsSync(fileOf(other))).toBe(false);
});

test('revoke fails aloud when the server refuses the reload, and signals no process that a pid file names', async () => {
  const { user } = await founder();
  await user.cpr('invite', 'clomp');
  await runServer(user);
  const bystander = user.start(['sleep', '600']);
  writeFileSync(fileOf(user, 'state/nats/nats-server.pid'), String(bystander.pid));
  appendFileSync(fileOf(user, 'nats-server.conf'), 'no_such_setting: 1\n');
  const revoked = await json(user, 'revoke', 'clomp', '--timeout', '2s');
  expect(revoked).toMatchObject({ status: 1, verified: false, to_update: [{ login: 'accepted' }] });
  expect(user.processes()).toContain(bystander.pid);
});

test('three servers route over TLS, outlive the first, and are named until each has dropped a key', async (context) => {
  needProgram(context, 'openssl');
  const { user, port } = await founder('--cluster', '127.0.0.1,127.0.0.2,127.0.0.3');
  const [second, third] = [account(), account()];
  const enrol = async (host: Account, ...args: string[]) =>
    json(host, 'join', (await json(user, 'invite', ...args)).file);
  await user.cpr('invite', 'lost', '--role', 'operator');
  await user.cpr('invite', 'zed', '--server', 'n3');
  await enrol(second, 'clomp', '--server', '127.0.0.2');
  await enrol(third, 'zed');
  const [first] = await Promise.all([user, second, third].map((host) => runServer(host)));
  await runDaemon(third, { NATS_URL: `tls://127.0.0.3:${port}` });
  await eventually(async () =>
    expect((await user.cpr('ping', 'zed', '--nats', `tls://127.0.0.1:${port}`)).status).toBe(0),
  );
  await expect(connect({ servers: `127.0.0.2:${port}` })).rejects.toThrow(/certificate/);

  const revoked = await json(user, 'revoke', 'lost');
  expect(revoked).toMatchObject({ status: 1, to_update: [{ host: 'clomp' }, { host: 'zed' }] });
  await Promise.all([enrol(second, 'clomp'), enrol(third, 'zed')]);
  await eventually(async () => expect(await json(user, 'revoke', 'lost')).toMatchObject({ status: 0, verified: true }));

  first.child.kill('SIGKILL');
  await first.ended;
  await eventually(async () => expect((await user.cpr('ping', 'zed')).status).toBe(0));
});

test('a second init moves the mesh to TLS with the same keys, and another authority is refused', async (context) => {
  needProgram(context, 'openssl');
  const [{ user }, stranger] = await Promise.all([founder(), founder('--tls')]);
  const key = textOf(fileOf(user, 'keys/rune.nk'));
  const port = await freePort();
  const moved = await json(user, 'init', '--listen', `127.0.0.2:${port}`, '--tls');
  expect(moved.servers).toEqual([`tls://127.0.0.2:${port}`]);
  expect(textOf(fileOf(user, 'keys/rune.nk'))).toBe(key);
  await user.start([...ownProgram('cpr'), 'up']).printed(/^ready: rune and clomp/m);
  expect(await json(user, 'ping', 'clomp')).toMatchObject({ ok: true });
  expect((await stranger.user.cpr('ping', 'rune', '--nats', moved.servers[0])).stderr).toContain('No TLS connection');
});
