import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { expect, test } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

async function load(yaml: string) {
  const folder = scratch();
  return { folder, ...(await loadConfig({ config: write(join(folder, 'config.yaml'), yaml) }, { HOME: '/home/me' })) };
}

const URL = 'https://hooks.test/a';
const TELEGRAM = { kind: 'telegram', token: '12:AB', chat: '-100', apiUrl: 'https://api.telegram.org' };

test.for([
  [`{ webhook: ${URL} }`, { kind: 'webhook', url: URL, headers: {} }],
  [
    `{ Webhook: { URL: ${URL}, headers: { X-Key: 007 }, signing-secret: s } }`,
    { kind: 'webhook', url: URL, headers: { 'X-Key': '007' }, secret: 's' },
  ],
  ['{ ntfy: fleet }', { kind: 'ntfy', url: 'https://ntfy.sh/fleet' }],
  [`{ ntfy: ${URL}/, token: tk_1 }`, { kind: 'ntfy', url: URL, token: 'tk_1' }],
  ['{ ntfy: { server: https://hooks.test, topic: a, token: } }', { kind: 'ntfy', url: URL }],
  ['{ telegram: "12:AB/-100" }', TELEGRAM],
  ['{ telegram: -100, token: "bot12:AB" }', TELEGRAM],
  [
    '{ telegram: { botToken: "12:AB", chat_id: -100, message_thread_id: 7, api_url: http://127.0.0.1:1/bot } }',
    { ...TELEGRAM, thread: 7, apiUrl: 'http://127.0.0.1:1' },
  ],
  [
    `{ discord: { webhook_url: ${URL}, thread_id: 1234567890123456789 } }`,
    { kind: 'discord', url: URL, thread: '1234567890123456789' },
  ],
  [`{ slack: ${URL} }`, { kind: 'slack', url: URL }],
  ['{ file: ~/a.jsonl }', { kind: 'file', path: '/home/me/a.jsonl' }],
] as const)('the target %s is read', async ([typed, target]) => {
  expect((await load(`targets:\n  phone: ${typed}`)).targets).toEqual({ phone: target });
});

test("paths and commands start from the config's folder", async () => {
  const { folder, targets } = await load(
    'targets: { a: { file: a.jsonl }, b: { command: ./b -x }, c: { command: { run: [./c, ./d], timeout: 5s } } }',
  );
  expect(targets).toEqual({
    a: { kind: 'file', path: join(folder, 'a.jsonl') },
    b: { kind: 'command', run: './b -x', folder, timeoutMs: 30_000 },
    c: { kind: 'command', run: [join(folder, 'c'), './d'], folder, timeoutMs: 5000 },
  });
});

test.for([
  [
    `webhook: ${URL}\nalerts:\n  - phone\n  - phome`,
    '6: alerts.1 names phome, which is not a target. Did you mean phone?',
  ],
  [
    `webhook: ${URL}\nalerts: constructor`,
    '4: alerts.0 names constructor, which is not a target. The targets are phone.',
  ],
  [`webhook: ${URL}\n    slack: ${URL}`, '4: targets.phone.slack cannot stand beside webhook'],
  ['peer: no one\nalerts: [phone]', '3: targets.phone.peer'],
  [`webhok: ${URL}`, '3: targets.phone.webhok is not a kind of target. Did you mean webhook?'],
  ['', '2: targets.phone needs one of the keys webhook, ntfy'],
  ['webhook:', '3: targets.phone.webhook needs url'],
  ['webhook: hooks.test/SECRET', '3: targets.phone.webhook must be a URL'],
  ['ntfy: hooks.test/SECRET', '3: targets.phone.ntfy must be a URL'],
  ['ntfy: https://hooks.test', '3: targets.phone.ntfy needs a topic'],
  ['telegram: "12:SECRET"', '3: targets.phone.telegram needs chat'],
  ['telegram:\n      token: SECRET\n      chat_id: me', "5: targets.phone.telegram.chat_id must be a chat's number"],
  ['telegram:\n      chat: 1\n      chat_id: 2', '5: targets.phone.telegram.chat_id gives chat a second time'],
  ['ntfy: a\n    tokn: SECRET', '4: targets.phone.tokn is not a known key. Did you mean token?'],
  ['ntfy: a\n    tokn:', '4: targets.phone.tokn is not a known key. Did you mean token?'],
  [`webhook: ${URL}\n    headers: { A: "SECRET\\nB: c" }`, '4: targets.phone.headers.A must be one line of ASCII'],
])('%j is refused with its line, and no value', async ([typed, fault]) => {
  const error = await load(`targets:\n  phone:\n    ${typed}`).catch((caught) => caught);
  expect(error.message).toContain(`config.yaml:${fault}`);
  expect(error.message).not.toMatch(/SECRET|\n/);
});

test('tokens, header values and the URLs of hooks are secrets', async () => {
  const { secrets } = await load(`
targets:
  a: { webhook: "http://me:pass%211@127.0.0.1/a", secret: sign-2, headers: { Authorization: Bearer bearer-3 } }
  b: { ntfy: https://hooks.test/b, token: tk_4 }
  c: { telegram: "5:five/1" }
  d: { discord: http://127.0.0.1/api/webhooks/1/sixsixsixsixsixsix }
dead_man: https://hooks.test/seven`);
  const planted = ['pass!1', 'sign-2', 'bearer-3', 'tk_4', '5:five', 'sixsixsixsixsixsix'];
  expect(secrets).toEqual(expect.arrayContaining([...planted, 'https://hooks.test/b', 'https://hooks.test/seven']));
  expect(secrets).not.toContain('https://api.telegram.org');
});

test('a plain loopback address is no secret', async () => {
  expect((await load('targets: { a: { webhook: http://127.0.0.1:9000/hook } }')).secrets).toEqual([]);
});

test.for([
  [URL, { url: URL, everyMs: 60_000 }],
  [`{ url: ${URL}, every: 5m }`, { url: URL, everyMs: 300_000 }],
  ['', undefined],
] as const)('dead_man: %s is read', async ([typed, deadMan]) => {
  expect((await load(`dead_man: ${typed}`)).deadMan).toEqual(deadMan);
});
