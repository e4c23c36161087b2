import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { Callers } from './callers.ts';
import type { EndpointOptions } from './door.ts';
import { HTTP_LIMITS } from './limits.ts';
import { Courier } from './push/courier.ts';
import { PushHooks } from './push/hooks.ts';
import { HookStore } from './push/store.ts';
import { Reception } from './reception.ts';

export type { EndpointOptions };

export interface Endpoint {
  /** Where callers reach it. */
  url: string;
  close(): Promise<void>;
}

/** Never taken from a request. It ends in a slash, because clients resolve the card's path against it. */
function urlOf({ public_url, host }: EndpointOptions['settings'], port: number): string {
  if (public_url) return public_url.replace(/\/?$/, '/');
  const name = host === '0.0.0.0' || host === '::' ? hostname() : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}/`;
}

/** Resolves once it listens. */
export async function startEndpoint(options: EndpointOptions): Promise<Endpoint> {
  const { settings, log } = options;
  const callers = new Callers(settings);
  const store = await HookStore.open(options.folder, log);
  const server = createServer({
    headersTimeout: HTTP_LIMITS.headersMs,
    requestTimeout: HTTP_LIMITS.requestMs,
    connectionsCheckingInterval: HTTP_LIMITS.headersMs / 2,
  });
  server.maxConnections = HTTP_LIMITS.connections;
  await once(server.listen(settings.port, settings.host), 'listening').catch((cause: unknown) => {
    const why = systemCodeOf(cause) ?? messageOf(cause);
    throw new MeshError('config', `Cannot listen on ${settings.host}, port ${settings.port} (${why}).`, {
      nextStep: 'Stop what listens there, such as the hermes-a2a plugin, or change bridge.port or bridge.host.',
      cause,
    });
  });

  const door = { ...options, url: urlOf(settings, (server.address() as AddressInfo).port) };
  const courier = new Courier(door, store, callers);
  const reception = new Reception(door, callers, new PushHooks(door, store));
  server.on('request', (request, response) => void reception.receive(request, response));
  server.on('error', (error) => log.error(`The endpoint could not take a connection: ${error.message}`));
  const delivering = settings.push_allow.length > 0 ? courier.run() : undefined;
  return {
    url: door.url,
    async close() {
      courier.stop();
      server.close().closeAllConnections();
      await delivering;
    },
  };
}
