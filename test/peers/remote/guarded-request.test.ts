import { guardedRequest } from '@agent-cpr/peers';
import { expect, test, vi } from 'vitest';
import { serve } from './servers.ts';

const allow = ['127.0.0.1'];

test('a name is resolved once, judged by its address, and called at that address', async () => {
  const server = await serve(() => 'hello');
  const url = server.url.replace('127.0.0.1', 'hooks.invalid');
  const resolve = vi.fn(async () => ['127.0.0.1']);
  expect(await guardedRequest({ url, resolve, allow })).toMatchObject({ status: 200, text: '"hello"' });
  expect(resolve).toHaveBeenCalledOnce();
  await expect(guardedRequest({ url, resolve, allow: [] })).rejects.toThrow('loopback');
  await expect(guardedRequest({ url: server.url.replace('127.0.0.1', '0x7f.1'), allow: [] })).rejects.toThrow(
    'loopback',
  );
  expect(server.requests.map(({ headers }) => headers.host)).toEqual([new URL(url).host]);
});

test('a redirect is returned, not followed', async () => {
  const { url, requests } = await serve((_, response) => response.writeHead(302, { location: '/next' }).end());
  expect((await guardedRequest({ url, allow })).status).toBe(302);
  expect(requests).toHaveLength(1);
});

test('a body that never ends is cut by size or by time, or is not read at all', async () => {
  const { url } = await serve((_, response) => response.writeHead(200).write('x'.repeat(2000)));
  await expect(guardedRequest({ url, allow, bytesMax: 1000 })).rejects.toMatchObject({ code: 'limit_reached' });
  await expect(guardedRequest({ url, allow, timeoutMs: 50 })).rejects.toMatchObject({ code: 'timeout' });
  expect(await guardedRequest({ url, allow, bytesMax: 0 })).toMatchObject({ status: 200, text: '' });
});

test('the time limit covers the resolver', async () => {
  const request = { url: 'https://hooks.invalid', allow, timeoutMs: 20, resolve: () => new Promise<never>(() => {}) };
  await expect(guardedRequest(request)).rejects.toMatchObject({ code: 'timeout' });
});
