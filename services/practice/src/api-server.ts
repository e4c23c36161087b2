import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isRecord, messageOf, parseJson } from '@agent-cpr/protocol';
import type { Log } from './log.ts';
import type { Settings } from './settings.ts';
import type { StateFiles } from './state-files.ts';
import type { Store } from './store.ts';

const BODY_BYTES_MAX = 64 * 1024;

export interface Gateway {
  home: string;
  settings: Settings;
  files: StateFiles;
  store: Store;
  log: Log;
}

type Answer = [status: number, body: object];

export async function startApiServer(gateway: Gateway): Promise<void> {
  const hangMarker = join(gateway.home, 'hang-health');
  rmSync(hangMarker, { force: true });
  const server = createServer((request, response) => {
    if (request.url?.startsWith('/health') && existsSync(hangMarker)) return;
    void answer(gateway, request)
      .catch((error: unknown): Answer => [500, { error: messageOf(error) }])
      .then(([status, body]) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
      );
  });
  await once(server.listen(gateway.settings.apiPort, '127.0.0.1'), 'listening');
}

async function answer(gateway: Gateway, request: IncomingMessage): Promise<Answer> {
  const version = gateway.settings.faults.version === '0.11' ? undefined : '0.17.0';
  const health = { status: 'ok', platform: 'hermes-agent', version };
  switch (`${request.method ?? ''} ${request.url ?? ''}`) {
    case 'GET /health':
      return [200, health];
    case 'GET /health/detailed':
      return [200, { ...health, ...gateway.files.current() }];
    case 'POST /practice/chat':
      return chat(gateway, request);
    default:
      return [404, { error: 'There is no such route.' }];
  }
}

/** Stands in for a message that arrives from a chat platform. */
async function chat({ store, log }: Gateway, request: IncomingMessage): Promise<Answer> {
  if (!(Number(request.headers['content-length']) <= BODY_BYTES_MAX))
    return [413, { error: 'Send a Content-Length of at most 64 KiB.' }];
  const body = parseJson(await text(request));
  if (!isRecord(body) || typeof body.chat_id !== 'string' || typeof body.text !== 'string')
    return [400, { error: 'Send {"chat_id": "...", "text": "..."}.' }];
  const turn = store.chat(body.chat_id, body.text);
  log('INFO', `Answered a chat message after ${turn.history} earlier ones`, turn.session_id);
  return [200, turn];
}
