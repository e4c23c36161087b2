import { readFileSync } from 'node:fs';
import { ownProgram } from '@agent-cpr/proc';
import { permissionsOf } from '@agent-cpr/calls';
import {
  createAccount,
  createOperator,
  createUser,
  encodeAccount,
  encodeOperator,
  encodeUser,
  fmtCreds,
} from '@nats-io/jwt';
import { expect, test } from 'vitest';
import { startNats } from '../../support/nats.ts';
import { account, type Account } from '../../support/processes.ts';
import { needProgram } from '../../support/programs.ts';
import { eventually, write } from '../../support/scratch.ts';
import { fileOf, founder, json, runDaemon } from './support.ts';

const PAGE = readFileSync(new URL('../../../docs/existing-nats.md', import.meta.url), 'utf8');
const blocksIn = (language: string) =>
  [...PAGE.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map(([, text]) => text);

async function expectRescue(user: Account, url: string) {
  Object.assign(user.env, { NATS_URL: url });
  const daemon = await runDaemon(user);
  await eventually(async () => expect(await json(user, 'hold', 'rune')).toMatchObject({ ok: true }));
  expect(daemon.output.stderr).not.toMatch(/violation/i);
}

async function followPage(step: number) {
  const user = account();
  write(user.configFile, blocksIn('yaml')[0]);
  const [operator, rune] = (await user.cpr('init', '--print-permissions')).stdout.match(/^permissions: \{[^]*?^\}/gm)!;
  const config = blocksIn('conf')[step].replace('permissions: RUNE', rune).replace('permissions: OPERATOR', operator);
  const nats = await startNats({ config });
  await expectRescue(user, nats.url);
  return nats;
}

test("with the page's first config, bots keep working but cannot pass for the operator", async () => {
  const bot = await (await followPage(0)).client();
  const ask = (subject: string) => bot.request(subject, '{"command": "release"}', { timeout: 30_000 });
  expect((await ask('agents.cpr.rune')).json()).toMatchObject({ ok: true });
  bot.subscribe('their.own', { callback: (_, message) => void message.respond('yes') });
  expect((await ask('their.own')).string()).toBe('yes');
  await expect(ask('agents.cpr.rune.operator')).rejects.toThrow(/Permissions Violation/);
});

test("with the page's last config, nobody gets in without a login", async () => {
  await expect((await followPage(1)).client()).rejects.toThrow(/Authorization/);
});

test('creds files work in operator mode, with the permissions of the roles', async () => {
  const [operator, tenant] = [createOperator(), createAccount()];
  const limits = { conn: -1, subs: -1, data: -1, payload: -1, wildcards: true };
  const preload = { [tenant.getPublicKey()]: await encodeAccount('fleet', tenant, { limits }, { signer: operator }) };
  const config = `operator: "${await encodeOperator('home', operator)}"\nresolver: MEMORY\nresolver_preload: ${JSON.stringify(preload)}`;
  const user = account();
  for (const [name, role] of [
    ['rune', 'agent'],
    ['ops', 'operator'],
  ] as const) {
    const key = createUser();
    const { publish: pub, subscribe: sub } = permissionsOf(name, [role]);
    const creds = Buffer.from(fmtCreds(await encodeUser(name, key, tenant, { pub, sub }), key)).toString();
    write(fileOf(user, `${name}.creds`), creds.replaceAll('\n', '\r\n'));
  }
  write(
    user.configFile,
    'name: rune\nnats: { creds: rune.creds }\noperator: { creds: ops.creds, sender: ops }\nallow: { ops: all }',
  );
  await expectRescue(user, (await startNats({ config })).url);
});

test('a token works over TLS, and a wrong one is refused', async (context) => {
  needProgram(context, 'openssl');
  const { user: issuer } = await founder('--tls');
  const [ca, cert, key] = ['ca.pem', 'n1.pem', 'n1.key'].map((name) => fileOf(issuer, 'tls', name));
  const tls = `tls { cert_file: "${cert}", key_file: "${key}", timeout: 30 }`;
  const { port } = await startNats({ config: `${tls}\nauthorization { token: sesame, timeout: 30 }` });
  const user = account({ NATS_TOKEN: 'sesame', NATS_CA: ca });
  write(user.configFile, 'name: rune\n');
  await expectRescue(user, `tls://127.0.0.1:${port}`);
  const wrong = await user.start([...ownProgram('cpr'), 'ping', 'rune'], { env: { NATS_TOKEN: 'barley' } }).ended;
  expect(wrong.stderr).toContain('refused the login');
});
