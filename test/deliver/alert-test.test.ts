import { expect, test } from 'vitest';
import { writeConfig } from '../support/daemon.ts';
import { account } from '../support/processes.ts';
import { BOT_TOKEN, receiver, telegramServer } from '../support/receivers.ts';

async function host() {
  const [user, web, telegram] = [account(), await receiver(), await telegramServer()];
  const targets = {
    phone: { webhook: web.origin, secret: 'signing-key' },
    chat: { telegram: { bot_token: BOT_TOKEN, chat_id: 43, api_url: telegram.origin } },
    leaky: { command: `echo signing-key >&2; exit 1` },
  };
  writeConfig(user, { name: 'rune', targets, alerts: ['phone'] });
  return { user, web };
}

test('alert-test sends to the targets in alerts', async () => {
  const { user, web } = await host();
  expect(await user.cpr('alert-test')).toMatchObject({ status: 0, stdout: 'phone  webhook  delivered\n' });
  expect(web.bodies()).toMatchObject([{ title: 'Test alert from rune', severity: 'info', agent: 'rune' }]);
});

test('it reports each named target, without secrets, and fails if one does', async () => {
  const { status, stdout } = await (await host()).user.cpr('alert-test', 'chat,phone', 'leaky', '--json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    targets: [
      { target: 'chat', ok: false, permanent: true, reason: expect.stringContaining('chat not found') },
      { target: 'phone', ok: true },
      { target: 'leaky', ok: false, permanent: false },
    ],
  });
  expect(stdout).not.toContain('signing-key');
});

test('it waits no longer than --timeout', async () => {
  const { user, web } = await host();
  web.script.push(() => {});
  expect((await user.cpr('alert-test', '--timeout', '200ms')).stdout).toContain('No answer within 200ms.');
});

test('a misspelt name, or a config without targets, sends nothing and says what to do', async () => {
  const { user, web } = await host();
  const refused = (text: string) => ({ status: 2, stderr: expect.stringContaining(text) });
  expect(await user.cpr('alert-test', 'phone', 'caht2', 'x')).toMatchObject(refused('The targets are phone, chat'));
  expect(await user.cpr('alert-test', 'phome')).toMatchObject(refused('Did you mean phone?'));
  expect(await account().cpr('alert-test')).toMatchObject(refused('Add one under targets'));
  expect(web.requests).toEqual([]);
});
