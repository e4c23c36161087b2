import type { IncomingMessage, ServerResponse } from 'node:http';
import { A2A_ERROR_CODE, toJsonRpcError, VersionNotSupportedError } from '@a2a-js/sdk/errors';
import { MinuteCounter, Places, readBodyUpTo, sendJson } from '@agent-cpr/http';
import { shortened, VERSION } from '@agent-cpr/protocol';
import type { Callers } from './callers.ts';
import { CARD_PATHS, sendCard } from './card.ts';
import { CallerTasks } from './caller-tasks.ts';
import { repliesTo } from './dispatch.ts';
import type { Door } from './door.ts';
import { parseEnvelope, versionOf, type RpcFailure, type RpcId, type RpcRequest } from './envelope.ts';
import { CODES, Refusal, tooMany } from './errors.ts';
import { sendEvents } from './event-stream.ts';
import { HTTP_LIMITS } from './limits.ts';
import type { PushHooks } from './push/hooks.ts';

const JSON_TYPE = /^application\/(a2a\+)?json\s*(;|$)/i;
const HELD_METHOD = /send|stream|subscribe/i;
const RETRY_AFTER_SECONDS = 10;
const MESSAGE_CHARS_MAX = 1000;

/** What is known of a request so far, for its answer and for the audit. */
interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  id: RpcId;
  caller?: string;
  method?: string;
}

function readBody(request: IncomingMessage): Promise<string> {
  return readBodyUpTo(request, HTTP_LIMITS.bodyBytes, (status, why) => new Refusal(status, CODES.request, why));
}

/** Takes each HTTP request through the checks, cheapest first, and answers it. */
export class Reception {
  readonly #door: Door;
  readonly #callers: Callers;
  readonly #push: PushHooks;
  readonly #requests = new MinuteCounter(HTTP_LIMITS.requestsPerMinute);
  readonly #strangers = new MinuteCounter(HTTP_LIMITS.strangersPerMinute);
  readonly #audited = new MinuteCounter(HTTP_LIMITS.auditedPerMinute);
  readonly #places = new Places({ each: HTTP_LIMITS.heldPerCaller, inAll: HTTP_LIMITS.heldInAll });

  constructor(door: Door, callers: Callers, push: PushHooks) {
    this.#door = door;
    this.#callers = callers;
    this.#push = push;
  }

  async receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange: Exchange = { request, response, id: null };
    try {
      await this.#route(exchange);
    } catch (error) {
      if (!(error instanceof Refusal)) this.#door.log.error({ err: error }, 'The endpoint failed on a request');
      const refusal = error instanceof Refusal ? error : new Refusal(500, CODES.internal, 'Internal error.');
      if (response.headersSent) response.destroy();
      else this.#refuse(exchange, { code: refusal.code, message: refusal.message }, refusal);
    }
  }

  async #route(exchange: Exchange): Promise<void> {
    const { request, response } = exchange;
    const [path = '', query] = (request.url ?? '').split('?');
    const version = request.headers['a2a-version']?.toString() ?? new URLSearchParams(query).get('A2A-Version') ?? '';
    this.#callers.checkOrigin(request.headers);
    if (request.method === 'POST') return this.#post(exchange, version);
    if (request.method !== 'GET' && request.method !== 'HEAD')
      throw new Refusal(405, CODES.request, 'Send JSON-RPC with POST.', { allow: 'GET, HEAD, POST' });
    // A proxy may leave its own prefix on the path.
    if (CARD_PATHS.some((known) => path.endsWith(known))) sendCard(this.#door, versionOf(version), response);
    else if (!path.endsWith('/health')) sendJson(response, 404, { error: 'Not found' });
    else sendJson(response, 200, { status: 'ok', agent: this.#door.settings.card_name, version: VERSION });
  }

  async #post(exchange: Exchange, version: string): Promise<void> {
    const { request } = exchange;
    const caller = (exchange.caller = this.#identify(request));
    const waitSeconds = this.#requests.take(caller, performance.now());
    if (waitSeconds > 0) throw tooMany('Too many requests.', waitSeconds);
    if (!JSON_TYPE.test(request.headers['content-type'] ?? ''))
      throw new Refusal(415, A2A_ERROR_CODE.CONTENT_TYPE_NOT_SUPPORTED, 'The content type must be application/json.');
    const call = parseEnvelope(await readBody(request), version);
    exchange.id = call.id;
    if ('error' in call) this.#refuse(exchange, call.error);
    else if (this.#door.settings.only_v1 && call.dialect !== '1.0')
      this.#refuse(exchange, toJsonRpcError(new VersionNotSupportedError('Use A2A version 1.0.')));
    else {
      exchange.method = call.method;
      const leave = HELD_METHOD.test(call.method) ? this.#places.take(caller) : () => undefined;
      if (!leave) throw tooMany('Too many streams and sends are open.', RETRY_AFTER_SECONDS);
      await this.#serve(exchange, caller, call).finally(leave);
    }
  }

  #identify({ headers, socket }: IncomingMessage): string {
    try {
      return this.#callers.identify(headers);
    } catch (refusal) {
      // A right token still passes: behind a proxy, a stranger has the same address as every friend.
      const waitSeconds = this.#strangers.take(socket.remoteAddress ?? '', performance.now());
      throw waitSeconds > 0 ? tooMany('Too many failed attempts.', waitSeconds) : refusal;
    }
  }

  async #serve(exchange: Exchange, caller: string, call: RpcRequest): Promise<void> {
    const { response } = exchange;
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const tasks = new CallerTasks(this.#door, caller, gone.signal);
    const reply = await repliesTo({ door: this.#door, tasks, push: this.#push }, call);
    if (Symbol.asyncIterator in reply) await sendEvents(response, reply);
    else if (!('error' in reply)) sendJson(response, 200, { jsonrpc: '2.0', ...reply });
    else if (reply.error.code === CODES.refused) throw tooMany(reply.error.message, RETRY_AFTER_SECONDS);
    else this.#refuse(exchange, reply.error);
  }

  #refuse(exchange: Exchange, error: RpcFailure['error'], refusal?: Refusal): void {
    const { request, response, id, caller, method } = exchange;
    const { status = 200, headers } = refusal ?? {};
    const address = request.socket.remoteAddress;
    // A flood must not push the rest of the record out of the file.
    if (this.#audited.take(`${caller ?? address ?? ''} ${status}`, performance.now()) === 0)
      this.#door.audit.record('http_refused', { caller, address, method, status, code: error.code });
    // The SDK's errors quote what the caller sent.
    const message = shortened(this.#door.guards.redactor.text(error.message), MESSAGE_CHARS_MAX);
    sendJson(response, status, { jsonrpc: '2.0', id, error: { ...error, message } }, headers);
  }
}
