import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Client } from '@agent-cpr/client';
import type { WebSettings } from '@agent-cpr/config';
import { beginEventStream, MinuteCounter, Places, sendBody, sendJson } from '@agent-cpr/http';
import { MeshError, VERSION } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { ActionReply, Route } from '../api.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Model } from '../model/model.ts';
import { act } from './actions.ts';
import { sendAsset, type Assets } from './assets.ts';
import type { Doorkeeper } from './doorkeeper.ts';
import { WEB_LIMITS } from './limits.ts';
import { checkOrigin, SECURITY_HEADERS } from './origin.ts';
import { Refusal, refuseForSeconds, statusOf } from './refusal.ts';
import { orderOf, readJson, routeOf, tokenOf } from './requests.ts';
import { FrameStream } from './stream.ts';

export interface SiteParts {
  settings: WebSettings;
  /** There is one when a token is set or actions are on. */
  doorkeeper: Doorkeeper | undefined;
  assets: Assets;
  frames: Pick<Model, 'frame' | 'watch'>;
  metrics: Pick<Metrics, 'text' | 'contentType'>;
  client: Client;
  log: Logger;
}

const POST_PATHS = ['/api/login', '/api/action'];
const STREAM_RETRY_SECONDS = 10;

const addressOf = ({ socket }: IncomingMessage): string => socket.remoteAddress ?? '';

/** Takes each request through the checks, cheapest first, and answers it. */
export class Site {
  readonly #parts: SiteParts;
  readonly #requests = new MinuteCounter(WEB_LIMITS.requestsPerMinute);
  readonly #actions = new MinuteCounter(WEB_LIMITS.actionsPerMinute);
  readonly #streams = new Places(WEB_LIMITS.streams);

  constructor(parts: SiteParts) {
    this.#parts = parts;
  }

  async receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) response.setHeader(name, value);
    try {
      await this.#route(request, response);
    } catch (thrown) {
      if (!(thrown instanceof MeshError)) this.#parts.log.error({ err: thrown }, 'A request failed.');
      const error =
        thrown instanceof MeshError ? thrown : new MeshError('failed', "It failed. The service's log says why.");
      const { code, message, nextStep } = error;
      const reply: ActionReply = { ok: false, error: { code, message, next_step: nextStep } };
      if (response.headersSent) response.destroy();
      else sendJson(response, statusOf(error), reply, error instanceof Refusal ? error.headers : {});
    }
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { settings, doorkeeper, assets, frames, metrics } = this.#parts;
    const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(request.url ?? '') ?? [];
    checkOrigin(request.headers, settings);
    refuseForSeconds(this.#requests.take(addressOf(request), performance.now()), 'Too many requests.');
    const methods = POST_PATHS.includes(path) ? ['POST'] : path === '/api/stream' ? ['GET'] : ['GET', 'HEAD'];
    if (!methods.includes(request.method ?? ''))
      throw new Refusal(405, `Use ${methods.join(' or ')} here.`, { headers: { allow: methods.join(', ') } });
    if (path === '/api/login') return this.#logIn(request, response);
    if (path === '/api/action') return this.#act(request, response);
    if (settings.token !== undefined && (path.startsWith('/api/') || path === '/metrics'))
      doorkeeper?.admit(request.headers, addressOf(request), Date.now());

    if (path === '/api/stream') this.#stream(routeOf(query), request, response);
    else if (path === '/api/view') sendJson(response, 200, await frames.frame(routeOf(query)));
    else if (path === '/metrics')
      sendBody(response, 200, await metrics.text(), { 'content-type': metrics.contentType });
    else if (path === '/healthz') sendJson(response, 200, { ok: true, version: VERSION });
    else sendAsset(assets, path, response);
  }

  async #logIn(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { doorkeeper } = this.#parts;
    if (!doorkeeper) throw new Refusal(400, 'This page has no token.');
    const cookie = doorkeeper.logIn(tokenOf(await readJson(request)), addressOf(request), Date.now());
    sendJson(response, 200, { ok: true, message: 'Signed in.' } satisfies ActionReply, { 'set-cookie': cookie });
  }

  async #act(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { settings, doorkeeper, client, log } = this.#parts;
    const address = addressOf(request);
    if (!settings.actions || !doorkeeper)
      throw new Refusal(403, 'This page is read-only.', { nextStep: 'Set web.actions, or start it with --actions.' });
    doorkeeper.admit(request.headers, address, Date.now());
    const order = orderOf(await readJson(request));
    refuseForSeconds(this.#actions.take('all', performance.now()), 'Too many actions.');
    const message = await act(client, order, log.child({ address }));
    sendJson(response, 200, { ok: true, message } satisfies ActionReply);
  }

  #stream(route: Route, request: IncomingMessage, response: ServerResponse): void {
    const leave = this.#streams.take(addressOf(request));
    if (!leave) return refuseForSeconds(STREAM_RETRY_SECONDS, 'Too many pages are open.');
    response.on('close', leave);
    beginEventStream(response);
    const stream = new FrameStream(response);
    const unwatch = this.#parts.frames.watch(route, (json) => stream.send(json));
    response.on('close', unwatch);
  }
}
