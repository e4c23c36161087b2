import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inspect } from 'node:util';
import { giteaForge } from '@agent-cpr/forge';
import { expect, onTestFinished, test } from 'vitest';

const TOKEN = 'made-up-token';
const NEW = { title: 't', body: 'b' };
const ISSUE = JSON.stringify({ ...NEW, number: 1, state: 'open', user: { login: 'bot' } });
type Reply = (response: ServerResponse) => unknown;
const status =
  (code: number, body = '', headers = {}): Reply =>
  (response) =>
    response.writeHead(code, headers).end(body);

/** Gives the replies in turn, and then the last again. */
async function serving(replies: Reply[], more = {}, [host, port] = ['127.0.0.1', 0]) {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    (replies[seen.length - 1] ?? replies.at(-1))(response);
  }).listen(port, host);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://${host}:${(server.address() as AddressInfo).port}/git/`;
  return { seen, forge: giteaForge({ url, token: TOKEN, pauseMs: 1, ...more }) };
}

test('reads again after a 503, and writes again after a 429', async () => {
  const { forge, seen } = await serving([status(503), status(200, '{"login":"bot"}'), status(429), status(201, ISSUE)]);
  expect(await forge.login()).toBe('bot');
  expect(await forge.createIssue('a/b', NEW)).toMatchObject({ number: 1 });
  expect(seen.slice(1, 3)).toEqual(['GET /git/api/v1/user', 'POST /git/api/v1/repos/a/b/issues']);
});

test.each<[string, Reply, object]>([
  ['a 502', status(502), { isTransient: true }],
  ['a lost reply', (response) => response.destroy(), { isTransient: true }],
  ['a long Retry-After', status(429, '', { 'retry-after': '600' }), { isTransient: true, retryAfterMs: 600_000 }],
  ['a redirect', status(301, '', { location: '/elsewhere' }), { isTransient: false, status: 301 }],
  ['a login page', status(200, '<html>'), { isTransient: false }],
  [
    'an error that quotes the token',
    status(401, `{"message":"bad ${TOKEN}"}`),
    { isTransient: false, code: 'forbidden' },
  ],
  ['a huge answer', status(200, ' '.repeat(33 * 1024 * 1024)), { code: 'limit_reached' }],
])('sends a create once on %s', async (_, reply, expected) => {
  const { forge, seen } = await serving([reply]);
  const error = await forge.createIssue('a/b', NEW).catch((thrown) => thrown);
  expect(error).toMatchObject(expected);
  expect(inspect(error)).not.toContain(TOKEN);
  expect(seen).toHaveLength(1);
});

test('reaches a forge on port 10080, which fetch() refuses', async () => {
  // The port is fixed, so the address is the free one.
  const host = `127.${randomInt(1, 255)}.${randomInt(1, 255)}.1`;
  const { forge } = await serving([status(200, '{"login":"bot"}')], {}, [host, 10080]);
  expect(await forge.login()).toBe('bot');
});

test('gives up on an answer that never ends', async () => {
  const { forge } = await serving([(response) => response.write('{')], { timeoutMs: 100 });
  await expect(forge.login()).rejects.toMatchObject({ code: 'timeout', isTransient: true });
});

test('gives no list when one of its pages fails', async () => {
  const { forge } = await serving([status(200, `[${ISSUE}]`), status(500)]);
  await expect(forge.issuesBy('a/b', 'bot')).rejects.toMatchObject({ status: 500 });
});

test('sends nothing for a name that would leave its repo', async () => {
  const { forge, seen } = await serving([status(200)]);
  await expect(forge.repo('a/..')).rejects.toThrow('is not a repo');
  await expect(forge.readFile('a/b', 'main', '../../x')).rejects.toThrow('is not a path');
  await expect(forge.addBranch('a/b', '../x')).rejects.toThrow('is not a branch');
  expect(seen).toEqual([]);
});
