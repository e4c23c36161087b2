import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { ownProgram, shellQuote } from '@agent-cpr/proc';
import { expect, test, type TestContext } from 'vitest';
import { QUICK_GATEWAY, writeConfig } from '../support/daemon.ts';
import { hermesHome } from '../support/hermes.ts';
import { account } from '../support/processes.ts';
import { needProgram } from '../support/programs.ts';
import { freePort, write } from '../support/scratch.ts';

/** clomp's host behind a real sshd, and rune's, which has a forced-command key, a shell key and an unknown one. */
async function twoHosts(context: TestContext, allow: object) {
  const [sshd, ssh, keygen] = ['sshd', 'ssh', 'ssh-keygen'].map((name) => needProgram(context, name));
  const clomp = await hermesHome();
  writeConfig(clomp.user, { name: 'clomp', allow, gateway: { home: clomp.home, bin: clomp.bin, ...QUICK_GATEWAY } });
  const rune = account({ NATS_URL: `nats://127.0.0.1:${await freePort()}` });
  const file = (name: string) => join(rune.home, name);
  for (const name of ['host', 'forced', 'shell', 'stranger'])
    await rune.start([keygen, '-q', '-t', 'ed25519', '-N', '', '-f', file(name)]).ended;
  const publicKey = (name: string) => readFileSync(file(`${name}.pub`), 'utf8');

  const agentCpr = ownProgram('agent-cpr').map(shellQuote).join(' ');
  const port = await freePort();
  const { HOME, CPR_HOME, CPR_TEST_ACCOUNT } = clomp.user.env;
  write(
    file('authorized_keys'),
    `restrict,command="${agentCpr} clomp --once --as rune" ${publicKey('forced')}${publicKey('shell')}`,
  );
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${file('host')}`,
    `AuthorizedKeysFile ${file('authorized_keys')}`,
    `Banner ${write(file('banner'), 'Authorised use only. {"ok":false}\n')}`,
    `SetEnv HOME=${HOME} CPR_HOME=${CPR_HOME} CPR_TEST_ACCOUNT=${CPR_TEST_ACCOUNT}`,
    ...[
      'PidFile none',
      'StrictModes no',
      'UsePAM no',
      'PermitUserRC no',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
    ],
  ];
  // As root, sshd needs this folder, which its unit would make.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  await rune
    .start([sshd, '-D', '-e', '-f', write(file('sshd_config'), settings.join('\n'))])
    .printed('Server listening');

  write(file('known_hosts'), `[127.0.0.1]:${port} ${publicKey('host')}`);
  write(file('ssh_config'), `UserKnownHostsFile ${file('known_hosts')}\nGlobalKnownHostsFile /dev/null\n`);
  const host = `${userInfo().username}@127.0.0.1`;
  const route = (more: object = {}) =>
    writeConfig(rune, {
      name: 'rune',
      peers: {
        clomp: { ssh: { host: `${host}:${port}`, identity_file: '~/forced', config_file: '../ssh_config', ...more } },
      },
    });
  route();
  const json = async (...args: string[]) => {
    const { status, stdout } = await rune.cpr(...args, '--json');
    return { status, ...JSON.parse(stdout) };
  };
  const byHand = (flags: string[], command: string[], input = '') =>
    rune.start([ssh, '-F', file('ssh_config'), '-i', file('forced'), '-p', `${port}`, ...flags, host, ...command], {
      input,
    }).ended;
  return { clomp, port, file, publicKey, agentCpr, route, json, byHand };
}

test('with no server, recover restarts a peer through a forced-command key', async (context) => {
  const { clomp, json } = await twoHosts(context, { rune: 'all' });
  const first = await clomp.start();
  first.child.kill('SIGKILL');
  await first.ended;
  expect(await json('recover', 'clomp', '--confirm')).toMatchObject({ status: 0, verdict: 'recovered', via: 'ssh' });
  expect((await fetch(clomp.healthUrl, { headers: { connection: 'close' } })).status).toBe(200);
  expect((await json('status', 'clomp', '--via', 'ssh')).result.last_repair).toMatchObject({
    sender: 'rune',
    outcome: 'ok',
  });
});

test('a forced-command key is bound by allow, and can run nothing else', async (context) => {
  const { clomp, port, json, byHand } = await twoHosts(context, { operator: 'all', rune: ['ping', 'status'] });
  expect(await json('ping', 'clomp', '--via', 'ssh')).toMatchObject({ status: 0, agent: 'clomp' });
  expect(await json('hold', 'clomp', '--via', 'ssh', '--as', 'operator')).toMatchObject({
    status: 1,
    error: { code: 'forbidden', message: 'rune may not run hold on clomp.' },
  });
  const mark = join(clomp.user.home, 'mark');
  for (const command of [['touch', mark], []])
    expect(JSON.parse((await byHand(['-T'], command, `touch ${mark}\n`)).stdout).error.code).toBe('bad_request');
  expect(existsSync(mark)).toBe(false);
  expect((await byHand(['-W', `127.0.0.1:${port}`], [])).stderr).toContain('administratively prohibited');
});

test('each way in which SSH fails has its own error, and a chatty login is none', async (context) => {
  const { port, file, publicKey, agentCpr, route, json } = await twoHosts(context, { rune: 'all' });
  const ping = async (settings: object) => {
    route(settings);
    const { status, error } = await json('ping', 'clomp', '--via', 'ssh');
    return [status, error?.code];
  };
  const knownHosts = (text: string) => ({ options: { UserKnownHostsFile: write(file('other_hosts'), text) } });
  expect(
    await ping({ identity_file: '~/shell', command: `trap 'echo Bye' EXIT; printf Welcome; ${agentCpr}` }),
  ).toEqual([0, undefined]);
  expect(await ping({ identity_file: '~/shell', command: 'PATH=/nonexistent agent-cpr' })).toEqual([3, 'no_program']);
  expect(await ping({ identity_file: '~/stranger' })).toEqual([3, 'no_login']);
  expect(await ping(knownHosts(''))).toEqual([3, 'host_key']);
  expect(await ping(knownHosts(`[127.0.0.1]:${port} ${publicKey('stranger')}`))).toEqual([3, 'host_key']);
  expect(await ping({ port: await freePort() })).toEqual([3, 'no_host']);
  expect(await ping({ options: { NoSuchOption: 'yes' } })).toEqual([2, 'config']);
});
