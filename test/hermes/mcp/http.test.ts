import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { needProgram } from '../../support/programs.ts';
import { freePort, scratch, write } from '../../support/scratch.ts';
import { check, checkOne } from './support.ts';

async function listen(handler: RequestListener, tls?: object) {
  const server = (tls ? createSecureServer(tls, handler) : createServer(handler)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Serves one session over streamable HTTP at /mcp and one over SSE at /sse. */
async function serve(authorization?: string, tls?: object) {
  const connected = async <T extends SSEServerTransport | StreamableHTTPServerTransport>(transport: T) => {
    const server = new McpServer({ name: 'test', version: '1' });
    server.registerTool('echo', {}, () => ({ content: [] }));
    await server.connect(transport);
    return transport;
  };
  const streamable = await connected(new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'session' }));
  let sse: Promise<SSEServerTransport>;
  const seen: string[] = [];
  const origin = await listen(async (request, response) => {
    seen.push(`${request.method} ${request.url}`);
    if (authorization && request.headers.authorization !== authorization)
      response.writeHead(401).end(`bad ${request.headers.authorization}`);
    else if (request.url === '/moved') response.writeHead(307, { location: '/mcp' }).end();
    else if (request.url === '/mcp') await streamable.handleRequest(request, response);
    else if (request.url === '/sse') sse = connected(new SSEServerTransport('/messages', response));
    else if (request.url!.startsWith('/messages')) await (await sse).handlePostMessage(request, response);
    else response.writeHead(404).end(`Cannot serve ${request.url}`);
  }, tls);
  return { origin, seen };
}

test('lists tools over streamable HTTP and SSE, and ends its session', async () => {
  const { origin, seen } = await serve('Bearer PLANTED');
  const headers = { Authorization: 'Bearer ${NOTES}' };
  const { servers } = await check(
    { a: { url: `${origin}/mcp`, headers }, b: { url: `${origin}/sse`, transport: 'sse', headers } },
    { env: { NOTES: 'PLANTED' } },
  );
  expect(servers).toMatchObject([
    { transport: 'http', ok: true, tools: 1, target: origin },
    { transport: 'sse', ok: true, tools: 1, target: origin },
  ]);
  expect(seen).toContain('DELETE /mcp');
});

test('sends a login from the URL, and follows a redirect', async () => {
  const { origin } = await serve(`Basic ${btoa('rune:p@ss')}`);
  const url = `${origin.replace('//', '//rune:p%40ss@')}/moved`;
  expect(await checkOne({ url })).toMatchObject({ ok: true, target: origin });
});

test.each(['http', 'sse'])('tells failures apart over %s, with no path or token', async (transport) => {
  const at = (origin: string, more = {}) => ({
    url: `${origin}/PLANTED/x?k=PLANTED`,
    headers: { Authorization: 'Bearer PLANTED-token' },
    transport,
    ...more,
  });
  const answering = (status: number, type: string) =>
    listen((request, response) => response.writeHead(status, { 'content-type': type }).end(request.url));
  const { servers } = await check({
    auth: at((await serve('Bearer right')).origin),
    refused: at(`http://127.0.0.1:${await freePort()}`),
    'refused by a proxy': at(await answering(502, 'text/html')),
    timeout: at(await listen(() => {}), { connect_timeout: 0.2 }),
    'protocol path': at((await serve()).origin),
    'protocol page': at(await answering(200, 'text/html')),
    'protocol json': at(await answering(200, 'application/json')),
    config: at('127.0.0.1'),
  });
  expect(servers.map(({ failure }) => failure)).toEqual(servers.map(({ name }) => name.split(' ')[0]));
  expect(JSON.stringify(servers)).not.toContain('PLANT');
});

test('uses a stored OAuth token, and never renews it', async () => {
  const home = scratch();
  const { origin, seen } = await serve('Bearer fresh');
  const settings = { url: `${origin}/mcp`, auth: 'oauth' };
  expect(await checkOne(settings, { home })).toMatchObject({
    failure: 'auth',
    error: expect.stringContaining('no OAuth token'),
    next_step: expect.stringContaining('hermes mcp login one'),
  });
  const expired = JSON.stringify({ access_token: 'old', refresh_token: 'once', expires_at: 1 });
  const file = write(join(home, 'mcp-tokens/one.json'), expired);
  expect((await checkOne(settings, { home })).error).toContain('has expired');
  expect([readFileSync(file, 'utf8'), seen]).toEqual([expired, ['POST /mcp', 'POST /mcp']]);
  write(file, JSON.stringify({ access_token: 'fresh' }));
  expect(await checkOne(settings, { home })).toMatchObject({ ok: true });
});

test('trusts a private certificate only as ssl_verify says', async (context) => {
  const home = scratch();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test';
  const args = [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(needProgram(context, 'openssl'), args, { cwd: home, stdio: 'ignore' });
  const tls = { key: readFileSync(join(home, 'key')), cert: readFileSync(join(home, 'cert')) };
  const at = async (more: object, demands = {}) => ({
    url: `${(await serve(undefined, { ...tls, ...demands })).origin}/mcp`,
    ...more,
  });
  const mutual = { ssl_verify: '~/cert', client_cert: 'cert', client_key: 'key' };
  const { servers } = await check(
    { a: await at({}), b: await at({ ssl_verify: false }), c: await at(mutual, { ca: tls.cert, requestCert: true }) },
    { home },
  );
  expect(servers.map(({ error }) => error)).toEqual([expect.stringContaining('TLS handshake failed'), null, null]);
});
