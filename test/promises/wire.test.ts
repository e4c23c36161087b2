import { calls, type Verb } from '@agent-cpr/calls';
import { expect, test } from 'vitest';
import { bridgeMesh } from '../support/bridge.ts';
import { patient } from '../support/daemon.ts';
import { serveWeb, TOKEN } from '../web/service-support.ts';
import { faultsOf } from './support.ts';

test("a real daemon's replies, heartbeats and events fit the schemas", async () => {
  const { daemon } = await patient();
  const next = async (subject: string) => {
    for await (const message of daemon.connection.subscribe(subject, { max: 1 })) return message.json<object>();
  };
  const [beat, event] = [next('mesh.beat.rune'), next('mesh.event.rune.command')];
  for (const command of ['ping', 'status', 'sessions', 'read-config', 'logs', 'hold', 'release']) {
    const reply = await daemon.ask(command);
    expect(faultsOf({ command }, 'recovery', 'request')).toEqual([]);
    expect(faultsOf(reply, 'recovery', 'reply')).toEqual([]);
    expect(faultsOf(reply.result, 'recovery', `${command}.result`)).toEqual([]);
  }
  expect(faultsOf(await daemon.ask('reboot'), 'recovery', 'reply')).toEqual([]);
  expect(faultsOf(await event, 'messages', 'event')).toEqual([]);
  expect(faultsOf(await beat, 'messages', 'heartbeat')).toEqual([]);
  expect(faultsOf({ ...(await beat), pid: 'one' }, 'messages', 'heartbeat')).toEqual(['/pid must be integer']);
  expect(faultsOf({}, 'recovery', 'restart-gateway.params')).toEqual([" must have required property 'confirm'"]);
});

const rpc = (method: string) => ({ jsonrpc: '2.0', id: 1, method, params: {} });

// Routes stand in no table that a file could follow from. Add a line here for each that is released.
const WEB_ROUTES: [path: string, body: object | undefined, answer: RegExp][] = [
  ['/', undefined, /<!doctype html>/i],
  ['/healthz', undefined, /"ok":true/],
  ['/metrics', undefined, /^cpr_web_build_info/m],
  ['/api/view?view=job&name=hello', undefined, /"view":"job"/],
  ['/api/stream?view=jobs', undefined, /^(data|retry|event):/m],
  ['/api/login', { token: TOKEN }, /"ok":true/],
  ['/api/action', { action: 'pause', job: 'hello', confirm: true }, /"ok":true/],
];
const PUSH_V1 = ['Create', 'Get', 'Delete'].map((verb) => `${verb}TaskPushNotificationConfig`);
const A2A_METHODS = [
  ...['SendMessage', 'SendStreamingMessage', 'GetTask', 'CancelTask', 'SubscribeToTask', 'ListTasks'],
  ...[...PUSH_V1, 'ListTaskPushNotificationConfigs'],
  ...['message/send', 'message/stream', 'tasks/get', 'tasks/cancel', 'tasks/resubscribe'],
  ...['set', 'get', 'list', 'delete'].map((verb) => `tasks/pushNotificationConfig/${verb}`),
  ...['tasks/send', 'tasks/sendSubscribe', 'tasks/pushNotification/set', 'tasks/pushNotification/get'],
];
const NO_SUCH_METHOD = '"code":-32601';
const BRIDGE_ROUTES: typeof WEB_ROUTES = [
  ['/health', undefined, /"status":"ok"/],
  ['/.well-known/agent-card.json', undefined, /"name":"clomp"/],
  ['/.well-known/agent.json', undefined, /"name":"clomp"/],
  ...A2A_METHODS.map((method): (typeof WEB_ROUTES)[0] => [
    '/',
    rpc(method),
    new RegExp(`^(?!.*${NO_SUCH_METHOD}).*"jsonrpc"`),
  ]),
];

async function lostRoutes(url: string, routes: typeof WEB_ROUTES) {
  const lost = [];
  for (const [path, body, answer] of routes) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${TOKEN}` };
    const response = await fetch(new URL(path, url), {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    let text = '';
    // A stream never ends.
    for await (const chunk of response.body!) if (answer.test((text += Buffer.from(chunk)))) break;
    if (!response.ok || !answer.test(text))
      lost.push(`${path} ${JSON.stringify(body) ?? ''} gives ${response.status} ${text}`);
  }
  return lost;
}

test('every released HTTP route and A2A method answers, and calls fit the schemas', async () => {
  const mesh = await bridgeMesh({ config: { web: { token: TOKEN, actions: true, as: 'operator' } } });
  await mesh.apply({ hello: { schedule: '0 0 29 2 *', script: 'date' } });
  const [web, bridge] = await Promise.all([
    serveWeb(mesh.user),
    mesh.startBridge('clomp', { port: 0, callers: { friend: { token: TOKEN } } }),
  ]);
  expect(await lostRoutes(web.url, WEB_ROUTES)).toEqual([]);
  expect(await lostRoutes(bridge.url, BRIDGE_ROUTES)).toEqual([]);
  expect(await lostRoutes(web.url, [['/api/gone', undefined, /./]])).toHaveLength(1);
  expect(await lostRoutes(bridge.url, [['/', rpc('tasks/gone'), BRIDGE_ROUTES.at(-1)![2]]])).toHaveLength(1);

  await mesh.ask('clomp', 'Hello');
  const readsAll = (verb: Verb) =>
    ['read', 'mail'].includes(calls[verb].access) && calls[verb].params.safeParse({}).success;
  for (const verb of (Object.keys(calls) as Verb[]).filter(readsAll))
    expect(faultsOf(await mesh.call(verb, {}), 'calls', `${verb}.result`), verb).toEqual([]);
});
