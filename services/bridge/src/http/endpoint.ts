import { listen, urlOf } from '@agent-cpr/http';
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

/** Resolves once it listens. */
export async function startEndpoint(options: EndpointOptions): Promise<Endpoint> {
  const { settings, log } = options;
  const callers = new Callers(settings);
  const store = await HookStore.open(options.folder, log);
  const server = await listen(
    settings,
    HTTP_LIMITS,
    'Stop what listens there, such as the hermes-a2a plugin, or change bridge.port or bridge.host.',
  );

  const door = { ...options, url: urlOf(settings, server) };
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
