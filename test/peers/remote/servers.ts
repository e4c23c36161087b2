import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import * as v1 from '@a2a-js/sdk/server';
import * as v03 from 'sdk03/server';
import { onTestFinished } from 'vitest';

export interface Seen {
  path: string;
  headers: IncomingHttpHeaders;
  body?: { id: unknown; method: string; params: Record<string, never> };
}

/** Answers with what `answer` returns, as JSON; with 404 for undefined; or not at all once it has used the response. */
export async function serve(answer: (seen: Seen, response: ServerResponse, url: string) => unknown) {
  const requests: Seen[] = [];
  const server = createServer(async (request, response) => {
    const text = await readAll(request);
    const seen = { path: request.url!, headers: request.headers, body: text ? JSON.parse(text) : undefined };
    requests.push(seen);
    const value = await answer(seen, response, url);
    if (!response.headersSent) response.writeHead(value === undefined ? 404 : 200).end(JSON.stringify(value ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => void server.close().closeAllConnections());
  const sends = () => requests.filter(({ body }) => /send/i.test(body?.method ?? ''));
  return { url, requests, sends };
}

function gate() {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  return { release, released };
}

/** The text picks the behaviour: `bare`, `status`, `ask` and `slow`. Any other is echoed in an artifact. */
function scripted(wire: { state: (name: string) => string; role: string; tag: (kind: string) => object }) {
  const { release, released } = gate();
  const parts = (text: string) => [{ ...wire.tag('text'), text }];
  const message = (text: string) => ({
    ...wire.tag('message'),
    messageId: randomUUID(),
    role: wire.role,
    parts: parts(text),
  });
  const status = (ids: object, name: string, said?: string) => ({
    ...{ ...wire.tag('status-update'), ...ids, final: name !== 'working' },
    status: { state: wire.state(name), message: said && message(said) },
  });
  const run = async (text: string, { taskId, contextId, task }, publish: (kind: string, event: object) => void) => {
    const ids = { taskId, contextId };
    if (text === 'bare') return publish('message', { ...message('a bare message'), contextId });
    publish('task', { ...wire.tag('task'), id: taskId, contextId, status: { state: wire.state('working') } });
    if (text === 'ask') return publish('status', status(ids, 'input-required', 'Which disk?'));
    if (text === 'status') return publish('status', status(ids, 'completed', 'in the status'));
    if (text === 'slow') await released;
    const artifact = { artifactId: 'reply', parts: parts(`${task ? 'went on with' : 'echo'} ${text}`) };
    publish('artifact', { ...wire.tag('artifact-update'), ...ids, artifact });
    publish('status', status(ids, 'completed'));
  };
  return { release, run, status };
}

const ABOUT = { name: 'friend', description: 'Knows disks', version: '7', capabilities: { streaming: false } };
const SKILLS = [{ id: 'disks', name: 'Disks', description: 'Reads df', tags: [] }];

export async function v1Peer() {
  const state = (name: string) => `TASK_STATE_${name.toUpperCase().replace('-', '_')}`;
  const { release, run, status } = scripted({ state, role: 'ROLE_AGENT', tag: () => ({}) });
  const events = {
    message: (json) => v1.AgentEvent.message(Message.fromJSON(json)),
    task: (json) => v1.AgentEvent.task(Task.fromJSON(json)),
    status: (json) => v1.AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(json)),
    artifact: (json) => v1.AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(json)),
  };
  const server = await serve(({ path, body, headers }) => {
    if (!body) return path === '/.well-known/agent-card.json' ? card : undefined;
    if (path !== '/rpc' || headers['a2a-version'] !== '1.0') return undefined;
    return rpc.handle(body, new v1.ServerCallContext({ requestedVersion: '1.0' }));
  });
  const supportedInterfaces = [{ url: `${server.url}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
  const card = { ...ABOUT, skills: SKILLS, supportedInterfaces };
  const rpc = new v1.JsonRpcTransportHandler(
    new v1.DefaultRequestHandler(AgentCard.fromJSON(card), new v1.InMemoryTaskStore(), {
      execute: (context, bus) =>
        run(context.userMessage.parts[0].content!.value, context, (kind, json) => bus.publish(events[kind](json))),
      cancelTask: async (taskId, bus) => bus.publish(events.status(status({ taskId }, 'canceled'))),
    }),
  );
  return { ...server, release };
}

export async function v03Peer() {
  const { release, run, status } = scripted({ state: (name) => name, role: 'agent', tag: (kind) => ({ kind }) });
  const server = await serve(({ path, body }) => {
    if (!body) return path === '/.well-known/agent-card.json' ? card : undefined;
    return path === '/rpc' ? rpc.handle(body) : undefined;
  });
  const card = { ...ABOUT, skills: SKILLS, url: `${server.url}/rpc`, protocolVersion: '0.3.0' };
  const rpc = new v03.JsonRpcTransportHandler(
    new v03.DefaultRequestHandler(card, new v03.InMemoryTaskStore(), {
      execute: (context, bus) => run(context.userMessage.parts[0].text, context, (_, json) => bus.publish(json)),
      cancelTask: async (taskId, bus) => bus.publish(status({ taskId }, 'canceled')),
    }),
  );
  return { ...server, release };
}

/** As the hermes-a2a plugin: it holds a send until it has the answer, and its card names the address it is bound to. */
export async function legacyPeer({ token = '', card = {} as object | null } = {}) {
  const { release, released } = gate();
  const tasks = new Map<string, { state: string; text?: string }>();
  const view = (id: string) => {
    const { state = 'unknown', text } = tasks.get(id) ?? {};
    return { id, status: { state }, artifacts: text && [{ index: 0, parts: [{ type: 'text', text }] }] };
  };
  const server = await serve(async ({ path, body, headers }, response) => {
    const own = { ...ABOUT, skills: SKILLS, url: 'http://127.0.0.1:1', protocol: 'a2a', protocolVersion: '0.2.0' };
    if (!body) return card && path === '/.well-known/agent.json' ? { ...own, ...card } : undefined;
    if (token && headers.authorization !== `Bearer ${token}`)
      return response
        .writeHead(401)
        .end('{"jsonrpc":"2.0","error":{"code":-32000,"message":"Unauthorized"},"id":null}');
    const { id, message } = body.params;
    if (body.method === 'tasks/send') {
      const { text } = message.parts[0];
      tasks.set(id, { state: 'working' });
      if (text === 'slow') await released;
      tasks.set(id, { state: 'completed', text: `echo ${text}` });
    } else if (body.method === 'tasks/cancel') tasks.set(id, { state: 'canceled' });
    else if (body.method !== 'tasks/get') return { jsonrpc: '2.0', id: body.id, error: { code: -32601 } };
    return { jsonrpc: '2.0', id: body.id, result: view(id) };
  });
  return { ...server, release, restart: () => tasks.clear() };
}
