import { createHmac } from 'node:crypto';
import { deliver, pingDeadMan } from '@agent-cpr/deliver';
import { describe, expect, test } from 'vitest';
import { httpPart } from '../../packages/deliver/src/http.ts';
import { executeUrl } from '../../packages/deliver/src/senders/discord.ts';
import {
  BOT_TOKEN,
  discordServer,
  HOOK_TOKEN,
  ntfyServer,
  receiver,
  slackServer,
  telegramServer,
} from '../support/receivers.ts';
import { freePort } from '../support/scratch.ts';
import { hook, notice, numberedLines } from './notices.ts';

const SERVICES = Object.entries({
  Telegram: telegramServer,
  Discord: discordServer,
  Slack: slackServer,
  ntfy: ntfyServer,
});

describe('a webhook', () => {
  test('gets flat JSON, the id as its idempotency key, its headers and a signature', async () => {
    const server = await receiver();
    const target = { ...hook(server.origin), headers: { 'X-Api-Key': 'k1' }, secret: 's1' };
    const attempt = await deliver(target, notice({ fields: { agent: 'rune', id: 'other' } }));
    expect(attempt).toEqual({ parts: 1, partsAccepted: 1 });
    const { id, title, text, severity, at } = notice();
    expect(server.bodies()).toEqual([{ id, title, text, severity, at, agent: 'rune' }]);
    const [{ headers, body }] = server.requests;
    expect(headers).toMatchObject({
      'content-type': 'application/json',
      'idempotency-key': 'n1',
      'x-api-key': 'k1',
      'x-hub-signature-256': `sha256=${createHmac('sha256', 's1').update(body).digest('hex')}`,
    });
  });

  test.for([
    [400, true],
    [404, true],
    [408, false],
    [429, false],
    [503, false],
  ] as const)('that answers %i has failed, for good: %s', async ([status, isPermanent]) => {
    const { origin } = await receiver(() => ({ status, body: 'Cannot POST /hook' }));
    const { failure } = await deliver(hook(origin), notice());
    expect(failure).toEqual({ isPermanent, reason: `${new URL(origin).host} answered ${status}.` });
  });

  test('that redirects is not followed', async () => {
    const elsewhere = await receiver();
    const { origin } = await receiver(() => ({ status: 307, headers: { location: elsewhere.origin } }));
    const { failure } = await deliver(hook(origin), notice());
    expect(failure).toMatchObject({ isPermanent: true, reason: expect.stringContaining('redirect') });
    expect(elsewhere.requests).toEqual([]);
  });

  test('may give Retry-After as a date', async () => {
    const headers = { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() };
    const { origin } = await receiver(() => ({ status: 503, headers }));
    expect((await deliver(hook(origin), notice())).failure?.retryAfterMs).toBeGreaterThan(3_000_000);
  });

  test('that is down is named by its host alone', async () => {
    const host = `127.0.0.1:${await freePort()}`;
    const { failure } = await deliver(hook(`http://me:pw@${host}`), notice());
    expect(failure).toEqual({ isPermanent: false, reason: `Cannot reach ${host} (ECONNREFUSED).` });
  });

  test('has accepted once it says 200, even if its answer never ends', async () => {
    const server = await receiver();
    server.script.push((response) => response.writeHead(200).write('thanks'));
    expect((await deliver(hook(server.origin), notice())).failure).toBeUndefined();
  });
});

test('a silent server, and one that stalls mid-answer, are left at the deadline', async () => {
  const server = await receiver();
  server.script.push(
    () => {},
    (response) => response.writeHead(200).write('{'),
  );
  const part = httpPart({ url: server.origin, body: '', deadlineMs: 200 }, () => ({}));
  const late = { isPermanent: false, reason: expect.stringContaining('did not answer in time') };
  expect([await part(), await part()]).toEqual([late, late]);
});

test('only the start of an endless answer is read', async () => {
  const server = await slackServer();
  server.script.push((response) => response.writeHead(500).write('x'.repeat(1_000_000)));
  expect((await deliver(server.target, notice())).failure?.reason).toMatch(/answered 500\.$/);
});

test.for(SERVICES)('long text reaches %s whole, in order and within its limits', async ([, start]) => {
  const server = await start();
  const count = start === discordServer ? 50 : 150;
  const attempt = await deliver(server.target, notice({ text: numberedLines(count, '語😀 <a> & *b* _c_ d e f g') }));
  expect(attempt.failure).toBeUndefined();
  expect(attempt.parts).toBeGreaterThan(1);
  expect(server.requests).toHaveLength(attempt.parts);
  const seen = server.accepted.flatMap(({ body }) => [...body.matchAll(/line (\d+) 語😀/g)].map(([, n]) => Number(n)));
  expect(seen).toEqual([...Array(count).keys()]);
});

test.for(SERVICES)('a web page is no receipt from %s', async ([, start]) => {
  const server = await start();
  server.script.push({ status: 200, body: '<!doctype html><title>Log in</title>' });
  expect((await deliver(server.target, notice())).failure?.reason).toContain('Check the URL');
});

describe('Telegram', () => {
  test('gets plain text in the thread, with mentions marked as code', async () => {
    const server = await telegramServer();
    await deliver({ ...server.target, thread: 7 }, notice({ title: '😀', text: '<b>@boss</b> me@host' }));
    expect(server.bodies()).toEqual([
      {
        chat_id: 42,
        message_thread_id: 7,
        text: '😀\n<b>@boss</b> me@host',
        entities: [{ type: 'code', offset: 6, length: 5 }],
        link_preview_options: { is_disabled: true },
      },
    ]);
  });

  test('refuses an unknown chat for good', async () => {
    const { failure } = await deliver({ ...(await telegramServer()).target, chat: '43' }, notice());
    expect(failure).toMatchObject({ isPermanent: true, reason: expect.stringContaining('400: Bad Request: chat not') });
  });

  test('is followed to the new id of a group, once', async () => {
    const server = await telegramServer();
    expect((await deliver({ ...server.target, chat: '-5' }, notice())).failure).toBeUndefined();
    expect(server.bodies()).toMatchObject([{ chat_id: -1005 }]);
    const moved = { status: 400, body: { ok: false, parameters: { migrate_to_chat_id: -7 } } };
    server.script.push(moved, moved);
    expect((await deliver({ ...server.target, chat: '-6' }, notice())).failure).toMatchObject({ isPermanent: true });
  });

  test("takes a forum's General topic only without its number", async () => {
    const server = await telegramServer();
    expect((await deliver({ ...server.target, thread: 1 }, notice())).failure).toBeUndefined();
  });

  test('may echo the token, which stays out of the reason', async () => {
    const server = await telegramServer();
    const description = `No ${BOT_TOKEN} at ${server.origin}/a/path`;
    server.script.push({ status: 429, body: { ok: false, description, parameters: { retry_after: 9 } } });
    const { failure } = await deliver(server.target, notice());
    expect(failure).toMatchObject({ isPermanent: false, retryAfterMs: 9000 });
    expect(failure?.reason).toMatch(/answered 429: No /);
    expect(failure?.reason).not.toMatch(/AAFake|a\/path/);
  });
});

describe('Discord', () => {
  test('confirms the message, and gets no live markup or mention, and links that work', async () => {
    const server = await discordServer();
    await deliver({ ...server.target, thread: '9' }, notice({ text: '@everyone <@1> [a](b) *c* https://a.test/b_c' }));
    expect(server.requests[0].url.search).toBe('?wait=true&thread_id=9');
    expect(server.requests[0].headers['user-agent']).toMatch(/^DiscordBot \(\S+, \d\S+\)$/);
    expect(server.bodies()[0]).toMatchObject({
      content: 'rune is deaf\n@everyone \\<@1\\> \\[a\\](b) \\*c\\* https://a.test/b_c',
      allowed_mentions: { parse: [] },
    });
  });

  test.for([
    ['discord.com/api', 'discord.com/api/v10'],
    ['ptb.discordapp.com/api/v6', 'ptb.discordapp.com/api/v10'],
    ['discord.com/api/v11', 'discord.com/api/v11'],
    ['relay.example/api', 'relay.example/api'],
  ])('at %s is asked at %s, so that its waits are in seconds', ([typed, used]) => {
    const { href } = executeUrl({ kind: 'discord', url: `https://${typed}/webhooks/1/t` });
    expect(href).toBe(`https://${used}/webhooks/1/t?wait=true`);
  });

  test('gives its wait in fractions of a second, and may echo the path', async () => {
    const server = await discordServer();
    server.script.push({ status: 429, body: { message: `Slow /api/webhooks/1234/${HOOK_TOKEN}`, retry_after: 0.25 } });
    const { failure } = await deliver(server.target, notice());
    expect(failure).toMatchObject({ isPermanent: false, retryAfterMs: 250 });
    expect(failure?.reason).not.toMatch(/webhooks|Zq8fake/);
  });
});

describe('Slack', () => {
  test('gets no live markup or mention', async () => {
    const server = await slackServer();
    await deliver(server.target, notice({ text: '<!channel> & *a*' }));
    expect(server.bodies()[0]).toMatchObject({ text: 'rune is deaf\n&lt;!channel&gt; &amp; *a*', mrkdwn: false });
  });

  test('names a webhook that is gone', async () => {
    const { origin } = await slackServer();
    const { failure } = await deliver({ kind: 'slack', url: `${origin}/services/old` }, notice());
    expect(failure).toMatchObject({ isPermanent: true, reason: expect.stringMatching(/404: no_service\.$/) });
  });
});

describe('ntfy', () => {
  test.for(['Ärger mit 語 😀', '=?UTF-8?B?eA==?='])('shows the title %s as it is', async (title) => {
    const server = await ntfyServer('tk_1');
    await deliver(server.target, notice({ title }));
    expect(server.titles()).toEqual([title]);
    expect(server.accepted[0]).toMatchObject({ body: 'It did not answer.', headers: { priority: '5' } });
  });

  test('refuses a wrong token for good', async () => {
    const { failure } = await deliver({ ...(await ntfyServer('tk_1')).target, token: 'tk_2' }, notice());
    expect(failure).toMatchObject({ isPermanent: true, reason: expect.stringContaining('403: forbidden') });
  });
});

test('the dead-man URL gets a GET, and a refusal does not show its path', async () => {
  const server = await receiver();
  await pingDeadMan(`${server.origin}/${HOOK_TOKEN}`);
  expect(server.accepted).toMatchObject([{ method: 'GET' }]);
  server.script.push({ status: 404, body: HOOK_TOKEN });
  await expect(pingDeadMan(`${server.origin}/${HOOK_TOKEN}`)).rejects.toThrow(/^127\.0\.0\.1:\d+ answered 404\.$/);
});
