import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { allowedAddresses } from '../../../services/bridge/src/http/push/allowed.ts';
import { eventually, freePort } from '../../support/scratch.ts';
import { endpoint, legacy, sha256, TOKENS, v03, v1 } from './support.ts';

async function receiver() {
  const state = {
    status: 200,
    posts: [] as { path?: string; status: number; headers: IncomingHttpHeaders; body: string }[],
  };
  const server = createServer(async (request, response) => {
    const { status } = state;
    state.posts.push({ path: request.url, status, headers: request.headers, body: await text(request) });
    response.writeHead(status, { location: '/moved' }).end();
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const answered = (path: string, status = 200) =>
    eventually(() => {
      const post = state.posts.find((one) => one.path === path && one.status === status && one.body.includes('Heard'));
      expect(post).toBeDefined();
      return post!;
    });
  return Object.assign(state, { origin: `http://127.0.0.1:${port}`, answered });
}

test('a notification is signed, in the dialect of its config, and still arrives after a crash', async () => {
  const hooks = await receiver();
  const { rpc, codeOf, restart, user } = await endpoint({ push_allow: [hooks.origin] });
  await rpc('message/send', v03('a', {}, { pushNotificationConfig: { url: `${hooks.origin}/old`, token: 'mine' } }));
  await rpc('tasks/send', { ...legacy('one', 'b'), pushNotification: { url: `${hooks.origin}/plugin` } });
  const old = await hooks.answered('/old');
  expect(JSON.parse(old.body)).toMatchObject({ kind: 'task', status: { state: 'completed' } });
  expect(old.headers['x-a2a-notification-token']).toBe('mine');
  expect(JSON.parse((await hooks.answered('/plugin')).body).id).toBe('one');

  hooks.status = 307;
  const config = { url: `${hooks.origin}/new`, authentication: { scheme: 'Bearer', credentials: 'FAKESECRET-hook' } };
  const taskId = (await rpc('SendMessage', v1('c', {}, { taskPushNotificationConfig: config }))).result.task.id;
  await eventually(() => expect(hooks.posts.at(-1)?.path).toBe('/new'));
  await restart(() => void (hooks.status = 200));
  const { body, headers } = await hooks.answered('/new');
  expect(JSON.parse(body).task.id).toBe(taskId);
  const signature = createHmac('sha256', sha256(TOKENS.ann))
    .update(`${headers['x-a2a-timestamp']}.${body}`)
    .digest('hex');
  expect(headers).toMatchObject({ authorization: 'Bearer FAKESECRET-hook', 'x-a2a-signature': `sha256=${signature}` });
  expect(hooks.posts.map(({ path }) => path)).not.toContain('/moved');
  const file = readdirSync(user.home, { recursive: true, encoding: 'utf8' }).find((path) =>
    path.endsWith(`push/${taskId}.json`),
  );
  expect(statSync(join(user.home, file!)).mode & 0o777).toBe(0o600);

  const create = (id: string, url = config.url) => codeOf('CreateTaskPushNotificationConfig', { taskId, id, url });
  expect(await create('x', `http://127.0.0.1:${await freePort()}/`)).toBe(-32602);
  for (const id of ['2', '3', '4', '5']) expect(await create(id)).toBeUndefined();
  expect(await create('6')).toBe(-32602);
  for (const id of ['2', '2']) expect(await codeOf('DeleteTaskPushNotificationConfig', { taskId, id })).toBeUndefined();
  const { configs } = (await rpc('ListTaskPushNotificationConfigs', { taskId })).result;
  expect(configs).toHaveLength(4);
  expect(JSON.stringify(configs)).not.toContain('FAKESECRET');
});

test.for([
  [['hooks.test'], 'http://hooks.test/a', [], true],
  [['hooks.test'], 'https://other.test/', ['8.8.8.8'], false],
  [['hooks.test'], 'https://me:pw@hooks.test/', [], false],
  [['10.0.0.0/8'], 'http://lan.test/', ['10.1.1.1'], true],
  [['10.0.0.0/8'], 'https://other.test/', ['8.8.8.8'], false],
  [['public'], 'https://other.test/', ['8.8.8.8'], true],
  [['public'], 'http://other.test/', ['8.8.8.8'], false],
  [['public'], 'https://other.test/', ['8.8.8.8', '::ffff:127.0.0.1'], false],
  [['public'], 'https://public/', ['10.1.1.1'], false],
] as const)('with push_allow %j, %s at %j is allowed: %s', async ([allow, url, addresses, isAllowed]) => {
  const check = allowedAddresses(url, { allow, resolve: async () => [...addresses] });
  expect(
    await check.then(
      () => true,
      () => false,
    ),
  ).toBe(isAllowed);
});
