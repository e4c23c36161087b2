import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findSystemProgram, ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { CHECKS, type Diagnosis } from '../../../packages/setup/src/doctor/diagnose.ts';
import { patient, writeConfig } from '../../support/daemon.ts';
import { startNats } from '../../support/nats.ts';
import { account, type Account } from '../../support/processes.ts';
import { needProgram } from '../../support/programs.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';

/** Runs the doctor away from the developer's own systemd manager. */
async function examine(user: Account, ...flags: string[]) {
  const command = [...ownProgram('cpr'), 'doctor', '--json', ...flags];
  const { status, stdout } = await user.start(command, { env: { XDG_RUNTIME_DIR: user.home } }).ended;
  const { checks } = JSON.parse(stdout) as Diagnosis;
  expect(new Set(checks.map(({ check }) => check))).toEqual(new Set(Object.keys(CHECKS)));
  expect(stdout).not.toMatch(new RegExp(`PLANTED|${user.home}|SU[A-Z2-7]{56}`));
  const said = (name: string) =>
    checks.flatMap(({ check, status, message }) => (check === name ? `${status}: ${message}` : [])).join('\n');
  return { status, said };
}

test('a mesh from cpr init passes, with TLS and guests, and is still asked with a broken config', async () => {
  const user = account();
  await user.cpr('init', '--name', 'rune', '--port', String(await freePort()), '--guest', '--tls');
  const server = user.start([findSystemProgram('nats-server')!, '-c', join(user.env.CPR_HOME, 'nats-server.conf')]);
  await server.printed('Server is ready');
  expect((await examine(user)).said('daemon')).toBe('failed: rune does not answer.');

  user.start(ownProgram('agent-cpr'));
  await eventually(async () => expect((await user.cpr('ping', 'rune')).status).toBe(0));
  const { status, said } = await examine(user);
  expect(said('credentials')).toMatch(/^ok: The daemon's.*\nok: The operator's/);
  expect(said('open-server')).toMatch(/^ok: .* is a guest/);
  expect(said('certificates')).toMatch(/^ok: No certificate expires/);
  for (const check of ['server', 'versions', 'sqlite', 'modes', 'plain-callers']) expect(said(check)).toMatch(/^ok/);
  expect(status).toBe(0);

  write(user.configFile, `${readFileSync(user.configFile, 'utf8')}PLANTED.example.net: [\n`);
  const broken = await examine(user);
  expect([broken.status, broken.said('config'), broken.said('daemon')]).toEqual([
    1,
    expect.stringMatching(/^failed: ~\/cpr\/config.yaml, line \d+/),
    expect.stringMatching(/^ok: rune answers/),
  ]);
});

test('on an open server it lists the bots that a login would cut off, and never itself', async () => {
  const { user, nats, daemon } = await patient({ config: { name: 'rune' } });
  await daemon.ask('logs', {}, { source: 'digest' });
  await daemon.ask('ping', {}, { source: 'PLANTED text from a chat' });
  const { said } = await examine(user, '--nats', nats.url);
  expect(said('open-server')).toMatch(/^warning: .* can send as anyone/);
  expect(said('plain-callers')).toMatch(/warning: digest sent logs .* would lose logs/);
  expect(said('plain-callers')).not.toContain('doctor');
  expect(said('health-signal')).toMatch(/^ok/);
  expect(daemon.output.stdout + daemon.output.stderr).not.toMatch(/bad_request|not carried out/);
});

test('a server that asks for a login and admits anyone is open, and a login without rights fails', async () => {
  const users = '[{ user: bot, password: PLANTEDpassword, permissions: { publish: { deny: "mesh.beat.>" } } }]';
  const system = 'accounts { SYS { users: [{ user: sys, password: other }] } }\nsystem_account: SYS';
  const [closed, user] = [await startNats({ config: `authorization { users: ${users} }` }), account()];
  writeConfig(user, { name: 'rune', watch: { heal: true } });
  const login = (password: string) => examine(user, '--nats', closed.url.replace('//', `//bot:${password}@`));
  const { said } = await login('PLANTEDpassword');
  expect(said('open-server')).toMatch(/^ok: .* can send no command/);
  expect(said('credentials')).toContain("failed: The daemon's login may not use mesh.beat.NAME.");
  expect((await login('PLANTEDwrong')).said('credentials')).toMatch(/^failed: .* is refused/);

  const lax = await startNats({ config: system });
  const stranger = await lax.client().catch(() => undefined);
  // Later servers close this gap.
  expect((await examine(user, '--nats', lax.url)).said('open-server')).toMatch(stranger ? /^warning/ : /^ok/);
});

test('a certificate that ends soon is found on disk and on the server', async (context) => {
  const user = account();
  const [cert, key] = [join(user.home, 'cert.pem'), join(user.home, 'key.pem')];
  const request = 'req -x509 -nodes -days 3 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=PLANTED';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key];
  await user.start([needProgram(context, 'openssl'), ...request.split(' '), ...names]).ended;
  const { url } = await startNats({ config: `tls { cert_file: "${cert}", key_file: "${key}" }` });
  writeConfig(user, { nats: { servers: [url], ca: cert } });
  expect((await examine(user)).said('certificates')).toMatch(
    /^warning: ~\/cert.pem expires.*\nwarning: The certificate of/,
  );
});

test('a frozen server fails its own check, and holds up no other', async () => {
  const [nats, user] = [await startNats(), account()];
  process.kill(nats.pid, 'SIGSTOP');
  const { status, said } = await examine(user, '--nats', nats.url, '--timeout', '500ms');
  expect([status, said('server'), said('node')]).toEqual([
    1,
    expect.stringMatching(/^failed/),
    expect.stringMatching(/^ok/),
  ]);
});
