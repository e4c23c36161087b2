import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

// Loopback stand-ins for the services that take alerts. Each refuses what its real one refuses.

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  atMs: number;
}

export type Reply = { status: number; body?: unknown; headers?: Record<string, string> };
/** Undefined leaves the request to the service; a function answers it by hand, or never. */
type Override = Reply | ((response: ServerResponse) => void) | undefined;

export const BOT_TOKEN = '7012345678:AAFakeTokenForTests_0123456789abcdefg';
export const HOOK_TOKEN = 'Zq8fakeHookToken4Tests7Kx2Lm9';

/** A server that accepts anything, unless `serve` says otherwise. Entries pushed to `script` decide the next requests. */
export async function receiver(serve: (request: Received) => Reply = () => ({ status: 200 })) {
  const requests: Received[] = [];
  const accepted: Received[] = [];
  const script: Override[] = [];
  const server = createServer(async (incoming, response) => {
    const { method = '', headers } = incoming;
    const body = await text(incoming).catch(() => '');
    const request = { method, headers, body, url: new URL(incoming.url!, origin), atMs: performance.now() };
    requests.push(request);
    const reply = script.shift() ?? serve(request);
    if (typeof reply === 'function') return reply(response);
    if (reply.status < 300) accepted.push(request);
    response.writeHead(reply.status, reply.headers);
    response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, requests, accepted, script, bodies: () => accepted.map(({ body }) => JSON.parse(body)) };
}

/** Says whether a request is over the rate of `count` in any `windowMs`. */
function rateLimit(count: number, windowMs: number) {
  const times: number[] = [];
  return ({ atMs }: Received) => times.filter((time) => atMs - time < windowMs).length >= count || !times.push(atMs);
}

export async function telegramServer() {
  const isTooFast = rateLimit(1, 990);
  const refuse = (status: number, description: string, parameters?: object) => ({
    status,
    body: { ok: false, error_code: status, description, parameters },
  });
  const server = await receiver((request) => {
    if (request.url.pathname !== `/bot${BOT_TOKEN}/sendMessage`) return refuse(401, 'Unauthorized');
    const { chat_id, text, message_thread_id } = JSON.parse(request.body);
    if (chat_id === -5) return refuse(400, 'Bad Request: group chat was upgraded', { migrate_to_chat_id: -1005 });
    if (chat_id !== 42 && chat_id !== -1005) return refuse(400, 'Bad Request: chat not found');
    if (message_thread_id === 1) return refuse(400, 'Bad Request: message thread not found');
    if (!text?.trim()) return refuse(400, 'Bad Request: message text is empty');
    if (text.length > 4096) return refuse(400, 'Bad Request: message is too long');
    if (/\p{Surrogate}/u.test(text)) return refuse(400, 'Bad Request: text must be encoded in UTF-8');
    if (isTooFast(request)) return refuse(429, 'Too Many Requests: retry after 1', { retry_after: 1 });
    return { status: 200, body: { ok: true, result: { message_id: 1, text } } };
  });
  return { ...server, target: { kind: 'telegram' as const, token: BOT_TOKEN, chat: '42', apiUrl: server.origin } };
}

export async function discordServer() {
  const path = `/api/webhooks/1234/${HOOK_TOKEN}`;
  const isTooFast = rateLimit(5, 2000);
  const server = await receiver((request) => {
    if (request.url.pathname !== path) return { status: 404, body: { message: 'Unknown Webhook', code: 10015 } };
    const { content } = JSON.parse(request.body);
    if (!content?.trim()) return { status: 400, body: { message: 'Cannot send an empty message', code: 50006 } };
    if (content.length > 2000) return { status: 400, body: { message: 'Invalid Form Body', code: 50035 } };
    if (isTooFast(request)) return { status: 429, body: { message: 'You are being rate limited.', retry_after: 1.5 } };
    return request.url.searchParams.get('wait') === 'true' ? { status: 200, body: { id: '1' } } : { status: 204 };
  });
  return { ...server, target: { kind: 'discord' as const, url: server.origin + path } };
}

export async function slackServer() {
  const path = `/services/T000/B000/${HOOK_TOKEN}`;
  const isTooFast = rateLimit(1, 990);
  const server = await receiver((request) => {
    if (request.url.pathname !== path) return { status: 404, body: 'no_service' };
    const { text } = JSON.parse(request.body);
    if (!text) return { status: 400, body: 'no_text' };
    // Slack advises this length, and breaks up or cuts longer text.
    if (text.length > 4000) return { status: 400, body: 'invalid_payload' };
    if (isTooFast(request)) return { status: 429, body: 'rate_limited', headers: { 'retry-after': '1' } };
    return { status: 200, body: 'ok' };
  });
  return { ...server, target: { kind: 'slack' as const, url: server.origin + path } };
}

export async function ntfyServer(token?: string) {
  const isTooFast = rateLimit(60, 300_000);
  const refuse = (status: number, error: string) => ({ status, body: { code: status * 100 + 1, http: status, error } });
  const server = await receiver((request) => {
    if (!/^\/[\w-]{1,64}$/.test(request.url.pathname)) return refuse(404, 'page not found');
    if (token && request.headers.authorization !== `Bearer ${token}`) return refuse(403, 'forbidden');
    if (Buffer.byteLength(request.body) >= 4096) return refuse(400, 'invalid request: attachments not allowed');
    if (isTooFast(request)) return refuse(429, 'limit reached: too many requests');
    return { status: 200, body: { id: 'hwQ2YpKdmg', event: 'message', message: request.body } };
  });
  const titles = () =>
    server.accepted.map(({ headers }) =>
      String(headers.title).replace(/=\?UTF-8\?B\?(.*?)\?=/g, (_, word) => Buffer.from(word, 'base64').toString()),
    );
  return { ...server, titles, target: { kind: 'ntfy' as const, url: `${server.origin}/fleet`, token } };
}
