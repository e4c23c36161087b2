import { readFileSync } from 'node:fs';
import { connectBus } from '@agent-cpr/bus';
import { loadConfig } from '@agent-cpr/config';
import { expect, test } from 'vitest';
import { withCurrentPermissions } from '../../../packages/setup/src/mesh/server-config.ts';
import { runEnvironment } from '../../../services/worker/src/run/environment.ts';
import { account } from '../../support/processes.ts';
import { write } from '../../support/scratch.ts';
import { fileOf, founder, json, runServer } from './support.ts';

const USERS_BEFORE_TEAMS = readFileSync(new URL('users-before-teams.conf', import.meta.url), 'utf8');

/** A first host whose server config lists its users as the version before teams did. */
async function upgradedHost() {
  const { user } = await founder('--guest');
  const file = fileOf(user, 'nats-server.conf');
  const current = `${readFileSync(file, 'utf8')}max_payload: 2MB\n`;
  const keys = current.match(/\bU[A-Z2-7]{55}\b/g)!;
  const users = USERS_BEFORE_TEAMS.replaceAll('KEY', () => keys.shift()!);
  const old = current.replace(/^ {2}users: \[\n[^]*^ {2}\]\n/m, () => users);
  write(file, old);
  return { user, file, current, old };
}

test('older permissions are noticed, named in a refusal, and updated in the running server', async () => {
  const { user, file, current, old } = await upgradedHost();
  expect(withCurrentPermissions(old.replaceAll('\n', '\r\n'))).toBe(current.replaceAll('\n', '\r\n'));
  const unknownRole = old.replace('# rune: agent, worker', '# rune: agent, pilot');
  expect(withCurrentPermissions(unknownRole)).toContain(/# rune: .*\n.*/.exec(unknownRole)![0]);

  await runServer(user);
  const doctor = async () => (await json(user, 'doctor')).checks.find(({ check }) => check === 'permissions');
  const fix = expect.stringContaining('init --update-permissions');
  expect(await doctor()).toMatchObject({ status: 'failed', fix });
  expect(await user.cpr('team', 'history')).toMatchObject({ status: 1, stderr: fix });

  expect(await json(user, 'init', '--update-permissions')).toMatchObject({ changed: true, verified: true });
  expect(readFileSync(file, 'utf8')).toBe(current);
  expect(await doctor()).toMatchObject({ status: 'ok' });
});

test("a team key serves another user, and a job on a joined host whose user cannot read the key's file", async () => {
  const { user } = await founder('--tls');
  await runServer(user);
  const [host, stranger] = [account(), account()];
  await user.cpr('invite', 'clomp');
  expect(await json(user, 'invite', 'crew', '--role', 'team')).toMatchObject({ roles: ['team'], verified: true });
  expect(await json(stranger, 'join', `${user.home}/crew.invite`)).toMatchObject({ verified: true });

  await host.cpr('join', `${user.home}/clomp.invite`);
  const saved = () => ['config.yaml', 'joined.json'].map((name) => readFileSync(fileOf(host, name), 'utf8'));
  const before = saved();
  expect(await json(host, 'join', `${user.home}/crew.invite`)).toMatchObject({ verified: true });
  expect(saved()).toEqual(before);

  for (const worker of [user, host]) {
    const service = { config: await loadConfig({ service: 'worker' }, worker.env) };
    const environment = (identity: string) =>
      runEnvironment(service, { spec: { identity } }, { name: 'agent', home: '/', shell: '/bin/sh' }, true);
    await expect(environment(service.config.name)).rejects.toThrow('no such key');
    const env = await environment('crew');
    expect(JSON.stringify(env)).not.toContain(worker.home);
    const { nats } = await loadConfig({}, env);
    expect(nats.sender).toBe('crew');
    await (await connectBus(nats, { label: 'run', timeoutMs: 30_000 })).close();
  }
});
