import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isRecord, messageOf, parseJson } from '@agent-cpr/protocol';
import { newSessionId } from './clock.ts';
import type { Gateway } from './gateway.ts';
import { runTurn } from './turn.ts';

const BODY_BYTES_MAX = 1024 * 1024;
const MODEL_ERROR = 'Error code: 400 - a practice fault';
const BAD_KEY: Answer = [401, { error: { message: 'Invalid API key', code: 'invalid_api_key' } }];

type Answer = [status: number, body: object];

export async function startApiServer(gateway: Gateway): Promise<void> {
  const hangMarker = join(gateway.home, 'hang-health');
  rmSync(hangMarker, { force: true });
  const server = createServer((request, response) => {
    if (request.url?.startsWith('/health') && existsSync(hangMarker)) return;
    void answer(gateway, request, response)
      .catch((error: unknown): Answer => [500, { error: messageOf(error) }])
      .then((given) => {
        if (!given || response.headersSent) return response.end();
        return response.writeHead(given[0], { 'content-type': 'application/json' }).end(JSON.stringify(given[1]));
      });
  });
  await once(server.listen(gateway.settings.apiPort, '127.0.0.1'), 'listening');
}

async function answer(
  gateway: Gateway,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<Answer | undefined> {
  const { apiKey } = gateway.settings;
  const hasKey = apiKey !== undefined && request.headers.authorization === `Bearer ${apiKey}`;
  const version = gateway.settings.faults.version === '0.11' ? undefined : '0.17.0';
  const health = { status: 'ok', platform: 'hermes-agent', version };
  switch (`${request.method ?? ''} ${request.url ?? ''}`) {
    case 'GET /health':
      return [200, health];
    case 'GET /health/detailed': {
      if (gateway.settings.faults.health_needs_key && !hasKey) return BAD_KEY;
      const state = gateway.files.current();
      return [200, { ...health, ...state, gateway_busy: version && state.active_agents !== 0 }];
    }
    case 'GET /v1/models':
      return hasKey ? [200, { object: 'list', data: [{ id: 'hermes-agent', object: 'model' }] }] : BAD_KEY;
    case 'POST /v1/chat/completions':
      return hasKey ? complete(gateway, request, response) : BAD_KEY;
    case 'POST /practice/chat':
      return chat(gateway, request);
    default:
      return [404, { error: 'There is no such route.' }];
  }
}

/** Stands in for a message that arrives from a chat platform. */
async function chat(gateway: Gateway, request: IncomingMessage): Promise<Answer> {
  const { store, log, files, settings } = gateway;
  const body = await readBody(request);
  if (typeof body.chat_id !== 'string' || typeof body.text !== 'string')
    return [400, { error: 'Send {"chat_id": "...", "text": "..."}, with a Content-Length of at most 1 MiB.' }];
  if (body.text === '/new') return [200, { session_id: store.reset(body.chat_id), history: 0 }];
  const id = store.route(body.chat_id, newSessionId());
  const history = store.historyLength(id);
  const isCounted = settings.faults.version !== '0.11';
  if (isCounted) files.countTurn(1);
  try {
    await runTurn(gateway, { id, source: 'telegram' }, body.text, { answer: `Noted: ${body.text}` });
  } finally {
    if (isCounted) files.countTurn(-1);
  }
  log('INFO', `Answered a chat message after ${history} earlier ones`, id);
  return [200, { session_id: id, history }];
}

/** Like Hermes, it makes a session that it does not know, queues nothing, and does not count the turn. */
async function complete(
  gateway: Gateway,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<Answer | undefined> {
  const { messages, stream } = await readBody(request);
  const last: unknown = Array.isArray(messages) ? messages.at(-1) : undefined;
  if (!isRecord(last) || typeof last.content !== 'string')
    return [400, { error: { message: 'No user message found in messages' } }];
  const id = String(request.headers['x-hermes-session-id'] ?? `api-${randomBytes(8).toString('hex')}`);
  const session = { id, source: 'api_server' };
  const said = `This is a practice agent, with no model. Earlier messages in this session: ${gateway.store.historyLength(id)}.`;
  response.setHeader('x-hermes-session-id', id);
  if (stream !== true) {
    const isAnswered = await runTurn(gateway, session, last.content, { answer: said });
    if (!isAnswered && gateway.settings.faults.version !== '0.11')
      return [502, { error: { message: MODEL_ERROR, code: 'agent_incomplete' } }];
    const message = { role: 'assistant', content: isAnswered ? said : MODEL_ERROR };
    return [200, { object: 'chat.completion', choices: [{ index: 0, message, finish_reason: 'stop' }] }];
  }
  const chunk = (delta: object, finish_reason: string | null = null): boolean =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  chunk({ role: 'assistant' });
  await runTurn(gateway, session, last.content, {
    answer: said,
    onText: (content) => chunk({ content }),
    isInterrupted: () => response.destroyed,
  });
  // A stream ends like this even when the turn failed.
  chunk({}, 'stop');
  response.end('data: [DONE]\n\n');
  return undefined;
}

async function readBody(request: IncomingMessage): Promise<Record<string, unknown>> {
  const body = Number(request.headers['content-length']) <= BODY_BYTES_MAX && parseJson(await text(request));
  return isRecord(body) ? body : {};
}
