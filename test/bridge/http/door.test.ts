import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Callers } from '../../../services/bridge/src/http/callers.ts';
import { eventually } from '../../support/scratch.ts';
import { endpoint, legacy, TOKENS, v03, v1 } from './support.ts';

const GET = { jsonrpc: '2.0', id: 1, method: 'GetTask', params: { id: 'x' } };

test("another caller's task looks exactly like a missing one, in every method and dialect", async () => {
  const { rpc, mesh } = await endpoint({ push_allow: ['127.0.0.1:9'] });
  const { id, contextId } = (await rpc('SendMessage', v1('ask', { messageId: 'same' }))).result.task;
  await rpc('tasks/send', legacy('named', 'ask'));
  const ofMesh = (await mesh.ask('clomp', 'ask')).task;
  const url = 'http://127.0.0.1:9/';
  const push = ['pushNotification/get', ...['get', 'list', 'delete'].map((verb) => `pushNotificationConfig/${verb}`)];
  const requests = (task: string): [string, object][] => [
    ...[
      'GetTask',
      'CancelTask',
      'SubscribeToTask',
      ...['get', 'cancel', 'resubscribe', ...push].map((verb) => `tasks/${verb}`),
    ].map((method): [string, object] => [method, { id: task, pushNotificationConfigId: 'c', tenant: 'ann' }]),
    ['SendMessage', v1('x', { taskId: task })],
    ['SendStreamingMessage', v1('x', { taskId: task })],
    ['message/send', v03('x', { taskId: task })],
    ['message/stream', v03('x', { taskId: task })],
    ['CreateTaskPushNotificationConfig', { taskId: task, url }],
    ['GetTaskPushNotificationConfig', { taskId: task, id: 'c' }],
    ['DeleteTaskPushNotificationConfig', { taskId: task, id: 'c' }],
    ['ListTaskPushNotificationConfigs', { taskId: task }],
    ['tasks/pushNotificationConfig/set', { taskId: task, pushNotificationConfig: { url } }],
    ['tasks/pushNotification/set', { id: task, pushNotificationConfig: { url } }],
  ];
  const errors = (task: string) =>
    Promise.all(requests(task).map(async ([method, params]) => (await rpc(method, params, TOKENS.bob)).error));
  const missing = await errors('missing');
  expect(missing.map((error) => error.code)).toEqual(missing.map(() => -32001));
  for (const task of [id, 'named', ofMesh]) expect(await errors(task)).toEqual(missing);
  expect((await rpc('ListTasks', {}, TOKENS.bob)).result.totalSize).toBe(0);

  const own = (await rpc('SendMessage', v1('mine', { messageId: 'same', contextId }), TOKENS.bob)).result.task;
  expect(own.history).toHaveLength(2);
  await rpc('tasks/send', legacy('named', 'mine'), TOKENS.bob);
  expect((await rpc('ListTasks', { contextId }, TOKENS.bob)).result.tasks).toMatchObject([{ id: own.id }]);
  expect((await rpc('ListTasks', { status: 'TASK_STATE_INPUT_REQUIRED' })).result.totalSize).toBe(2);
});

test('wrong tokens, floods and large bodies are refused, and audited without a token', async () => {
  const { url, post, open, rpc, user } = await endpoint({}, { messages: { per_minute: 2 } });
  const stranger = () => post(GET, { authorization: 'Bearer FAKESECRET-wrong' });
  expect((await stranger()).headers.get('www-authenticate')).toMatch(/^Bearer/);
  const statuses = await Promise.all(Array.from({ length: 20 }, async () => (await stranger()).status));
  expect(statuses.sort()).toEqual([...Array(19).fill(401), 429]);
  expect((await post(GET, { 'content-type': 'text/plain' })).status).toBe(415);

  const unended = request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${TOKENS.ann}` },
  });
  unended.write(' '.repeat(1024 * 1024 + 1));
  const status = await new Promise((resolve) =>
    unended.on('response', (reply) => resolve(reply.statusCode)).on('error', resolve),
  );
  unended.destroy();
  expect(status).toBe(413);

  const { task } = (await rpc('SendMessage', v1(`ask with ${TOKENS.ann}`))).result;
  expect(JSON.stringify(task)).not.toMatch(/FAKESECRET|http:ann|flags|labels/);
  const sends = await Promise.all([1, 2, 3].map(() => open('SendMessage', v1('x'))));
  expect(sends.find((reply) => reply.status === 429)?.headers.get('retry-after')).toMatch(/^\d+$/);
  const streams = await Promise.all(Array.from({ length: 17 }, () => open('SubscribeToTask', { id: task.id })));
  expect(streams.map((reply) => reply.status).sort()).toEqual([...Array(16).fill(200), 429]);
  expect((await open('SendMessage', v1('x'), TOKENS.bob)).status).toBe(200);
  await Promise.all(streams.map((reply) => reply.body?.cancel()));
  await eventually(async () => expect((await open('SubscribeToTask', { id: 'gone' })).status).toBe(200));

  const file = readdirSync(user.home, { recursive: true, encoding: 'utf8' }).find((path) =>
    /bridge.*audit\.jsonl$/.test(path),
  );
  await eventually(() => {
    const audit = readFileSync(join(user.home, file!), 'utf8');
    for (const refused of [401, 413, 415, 429]) expect(audit).toContain(`"status":${refused}`);
    expect(audit).not.toContain('FAKESECRET');
  });
});

test('without tokens it serves local programs alone, and each client gets the card that it can use', async () => {
  const { url, post, rpc } = await endpoint({ callers: {}, description: 'Watches disks' });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  expect((await rpc('SendMessage', v1('hi'), '')).result.task.status.state).toBe('TASK_STATE_COMPLETED');
  for (const headers of [{ origin: 'http://page.test' }, { 'x-forwarded-for': '127.0.0.1' }, { forwarded: 'for=x' }])
    expect((await post(GET, headers)).status).toBe(403);
  const rebound = await new Promise((resolve) =>
    request(url, { method: 'POST', headers: { host: 'page.test' } }, (reply) =>
      resolve(reply.resume().statusCode),
    ).end(),
  );
  expect(rebound).toBe(403);

  const get = (path: string, headers = {}) => fetch(url + path, { headers });
  expect(await (await get('health')).json()).toMatchObject({ status: 'ok', agent: 'clomp' });
  const hybrid = await get('.well-known/agent.json');
  expect(await hybrid.json()).toMatchObject({ url, protocolVersion: '0.3.0', description: 'Watches disks' });
  expect(hybrid.headers.get('vary')).toBe('A2A-Version');
  const cached = { 'if-none-match': hybrid.headers.get('etag') };
  expect((await get('.well-known/agent-card.json', cached)).status).toBe(304);
  const pure = await get('.well-known/agent-card.json', { ...cached, 'a2a-version': '1.0.2' });
  expect(await pure.json()).not.toHaveProperty('url');
});

test('only_v1 gives the pure card to all, and refuses the older methods', async () => {
  const { url, codeOf } = await endpoint({ only_v1: true });
  const card = await (await fetch(`${url}.well-known/agent-card.json`)).json();
  expect(card).toMatchObject({ supportedInterfaces: [{ protocolVersion: '1.0' }] });
  expect(card).not.toHaveProperty('protocolVersion');
  expect(await codeOf('message/send', v03('x'))).toBe(-32009);
});

test.for([
  [{ host: '0.0.0.0' }, 'Without tokens'],
  [{ public_url: 'https://agent.test/' }, 'Without tokens'],
  [{ callers: { ann: { token: 'same' }, bob: { token: 'same' } } }, 'the same token'],
  [{ callers: { ann: { token: 'sha256:abc' } } }, 'cannot be used'],
] as const)('it does not start with %j', ([settings, message]) => {
  expect(() => new Callers({ host: '127.0.0.1', callers: {}, ...settings })).toThrow(message);
});
