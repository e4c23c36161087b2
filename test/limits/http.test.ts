import { once } from 'node:events';
import { connect } from 'node:net';
import { listen, portOf, readBodyUpTo, sendJson } from '@agent-cpr/http';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parseEnvelope } from '../../services/bridge/src/http/envelope.ts';
import { HTTP_LIMITS } from '../../services/bridge/src/http/limits.ts';
import { WEB_LIMITS } from '../../services/web/src/http/limits.ts';
import { endpoint, legacy, TOKENS, v03, v1 } from '../bridge/http/support.ts';
import { damaged, expectClear, hostileText, nested, runs } from '../support/generated.ts';
import { jobMesh } from '../support/jobs.ts';
import { eventually } from '../support/scratch.ts';
import { serveWeb, TOKEN } from '../web/service-support.ts';
import { allInputs, feed, someInputs } from './inputs.ts';

const rpc = (method: string, params: object) => ({ jsonrpc: '2.0', id: 1, method, params });
const labels = { messageId: 'm', contextId: 'c', metadata: { intent: 'question', reply_to_task_id: 't' } };
const calls = (id: string) => [
  rpc('SendMessage', { ...v1('hi', { ...labels, parts: [{ raw: 'aGk=', filename: 'a' }, { data: {} }] }), tenant: '' }),
  rpc('message/send', v03('hi', { ...labels, parts: [{ kind: 'file', file: { uri: 'a:b' } }] }, { blocking: false })),
  rpc('tasks/send', { ...legacy('one', 'hi'), sessionId: 's' }),
  rpc('ListTasks', { status: 'TASK_STATE_FAILED', pageToken: '', statusTimestampAfter: '2026-01-01T00:00:00Z' }),
  rpc('ListTasks', { tenant: '', contextId: 'c', pageSize: 5, includeArtifacts: true }),
  ...['GetTask', 'CancelTask', 'tasks/get', 'tasks/resubscribe'].map((name) => rpc(name, { id, historyLength: 1 })),
  rpc('ListTaskPushNotificationConfigs', { taskId: id, pageSize: 1, pageToken: '' }),
];

function open(url: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  let text = '';
  socket.on('data', (chunk) => (text += String(chunk)));
  onTestFinished(() => void socket.destroy());
  return { socket, answer: new Promise<string>((resolve) => socket.on('close', () => resolve(text))) };
}

const head = (line: string, token: string, more = '') =>
  `${line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\n${more}\r\n`;

async function sendBrokenRequests(url: string, token: string, paths: string[]) {
  const valid = paths.flatMap((path) => [
    head(`GET ${path}`, token, 'Cookie: a=1\r\nOrigin: http://localhost\r\nIf-None-Match: *\r\nA2A-Version: 1.0\r\n'),
    `${head(`POST ${path}`, token, 'Transfer-Encoding: chunked\r\n')}2\r\n{}\r\n0\r\n\r\n`,
  ]);
  const methods = fc.constantFrom('GET', 'GET', 'GET', 'POST', 'HEAD', 'PUT', 'CONNECT', 'TRACE', 'get');
  const escaped = hostileText.map((text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'));
  const addressed = fc
    .tuple(methods, fc.constantFrom(...paths), fc.oneof(escaped, hostileText))
    .map(([method, path, rest]) => Buffer.from(head(`${method} ${path}${rest}`, token)));
  await feed(fc.sample(fc.oneof(damaged(...valid), addressed), runs(100)), async (bytes) => {
    const { socket, answer } = open(url);
    socket.end(bytes);
    expect(await answer).toMatch(/^(HTTP\/1.1 [234]|$)/);
  });
}

async function sendEndlessBody(url: string, path: string, token: string) {
  const { socket, answer } = open(url);
  const chunk = `4000\r\n${' '.repeat(0x4000)}\r\n`;
  const pour = () =>
    socket.write(chunk, (error) => void ((error ?? socket.bytesRead > 0) ? socket.end() : setImmediate(pour)));
  socket.write(head(`POST ${path}`, token, 'Transfer-Encoding: chunked\r\n'), pour);
  return answer;
}

test('any body is a request or a short JSON-RPC error', async () => {
  await feed(allInputs(calls('t'), 300), (bytes) => {
    const call = parseEnvelope(String(bytes));
    if ('error' in call) expectClear(call.error.message);
  });
});

test('the A2A endpoint answers generated requests with no internal error, and holds its limits', async () => {
  const door = await endpoint({ backend: { command: ['echo', 'heard'] } });
  const first = await door.rpc('SendMessage', v1('hi'));
  let count = 0;
  await feed(someInputs(calls(first.result.task.id), 120), async (body) => {
    if (++count % (HTTP_LIMITS.requestsPerMinute / 2) === 0) await door.restart();
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${TOKENS.bob}` };
    const response = await fetch(door.url, { method: 'POST', body, headers: { ...headers, connection: 'close' } });
    const text = await response.text();
    expect([200, 429]).toContain(response.status);
    expect(text).not.toContain('"code":-32603');
    if (text.includes('"error":{')) expectClear(text);
  });
  await sendBrokenRequests(door.url, TOKENS.bob, ['/', '/.well-known/agent-card.json?A2A-Version=', '/health']);

  expectClear((await door.rpc('message/send', v03('', { parts: [{ kind: 'x'.repeat(20_000) }] }))).error.message);

  const get = (extra: string) => JSON.stringify(rpc('GetTask', { id: 'none', extra: 0 })).replace(':0', `:${extra}`);
  const answerTo = async (body: string) => (await door.post(body)).text();
  expect(await answerTo(get('0').padEnd(HTTP_LIMITS.bodyBytes))).toContain('-32001');
  expect(await answerTo(get('0').padEnd(HTTP_LIMITS.bodyBytes + 1))).toContain('larger than 1048576 bytes');
  expect(await answerTo(get(nested(HTTP_LIMITS.jsonDepth - 2)))).toContain('-32001');
  expect(await answerTo(get(nested(HTTP_LIMITS.jsonDepth - 1)))).toContain('more than 32 levels');
  expect(await sendEndlessBody(door.url, '/', TOKENS.ann)).toMatch(/^HTTP\/1.1 413/);
  expect((await door.rpc('GetTask', { id: first.result.task.id })).result.status.state).toBe('TASK_STATE_COMPLETED');
});

test('the page answers generated requests with no server error, and holds its limits', async () => {
  const config = { operator: { sender: 'operator' }, web: { token: TOKEN, actions: true } };
  const { user } = await jobMesh({ config, worker: false });
  const web = await serveWeb(user);
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${TOKEN}` };
  const expectAnswer = async (response: Response) => {
    const text = await response.text();
    expect(response.status, text).toBeLessThan(500);
    if (!response.ok) expectClear(text);
  };
  const orders = [
    { action: 'pause', job: 'none', confirm: true },
    { action: 'ack', id: 'a', for: '1h', why: 'known', confirm: true },
    { token: TOKEN },
  ];
  await feed(someInputs(orders, 40), async (body) =>
    expectAnswer(await fetch(`${web.url}api/action`, { method: 'POST', body, headers })),
  );
  const views = fc.constantFrom('agent', 'job', 'team', 'conversation', 'peers', 'findings', 'jobs');
  for (const route of fc.sample(
    fc.record({ view: views, name: hostileText, run: hostileText, q: hostileText }),
    runs(40),
  )) {
    const query = new URLSearchParams(route).toString().slice(0, 8000);
    await expectAnswer(await fetch(`${web.url}api/view?${query}`, { headers }));
  }
  await sendBrokenRequests(web.url, TOKEN, ['/', '/metrics?', '/api/view?view=job&name=', '/api/view?page=']);

  const logIn = (bytes: number) => fetch(`${web.url}api/login`, { method: 'POST', headers, body: '{}'.padEnd(bytes) });
  expect((await logIn(WEB_LIMITS.bodyBytes)).status).toBe(400);
  expect((await logIn(WEB_LIMITS.bodyBytes + 1)).status).toBe(413);
  expect(await sendEndlessBody(web.url, '/api/login', TOKEN)).toMatch(/^HTTP\/1.1 413/);
  expect((await web.ask('/healthz')).status).toBe(200);
  expect(web.output.stderr).not.toContain('A request failed');
});

async function serverWith(limits: Parameters<typeof listen>[1]) {
  const server = await listen({ host: '127.0.0.1', port: 0 }, limits, '');
  onTestFinished(() => void server.close().closeAllConnections());
  server.on('request', (request, response) => {
    const refusal = (_: number, why: string) => new Error(why);
    readBodyUpTo(request, 100, refusal).then(
      () => sendJson(response, 200, {}),
      () => response.destroy(),
    );
  });
  return { server, url: `http://127.0.0.1:${portOf(server)}` };
}

test('a sender that is silent, or stalls in its headers or its body, is cut off', async () => {
  const { url } = await serverWith({ headersMs: 100, requestMs: 200, connections: 8 });
  const answers = ['', 'GET / HT', `${head('POST /', 'x', 'Content-Length: 9\r\n')}{`].map((start) => {
    const { socket, answer } = open(url);
    socket.write(start);
    return answer;
  });
  for (const answer of answers) expect(await answer).toMatch(/^(HTTP\/1.1 408|$)/);
});

test('a connection too many is dropped, and there is room again once one ends', async () => {
  const { server, url } = await serverWith({ headersMs: 60_000, requestMs: 60_000, connections: 1 });
  const first = open(url);
  await once(server, 'connection');
  expect(await open(url).answer).toBe('');
  first.socket.destroy();
  await eventually(async () => expect((await fetch(url)).status).toBe(200));
});
