import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';

interface ServerLimits {
  headersMs: number;
  requestMs: number;
  connections: number;
}

/** Resolves once it listens. `nextStep` is what to tell the user if it cannot. */
export async function listen(
  { host, port }: { host: string; port: number },
  limits: ServerLimits,
  nextStep: string,
): Promise<Server> {
  const server = createServer({
    headersTimeout: limits.headersMs,
    requestTimeout: limits.requestMs,
    connectionsCheckingInterval: limits.headersMs / 2,
  });
  server.maxConnections = limits.connections;
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    const why = systemCodeOf(cause) ?? messageOf(cause);
    throw new MeshError('config', `Cannot listen on ${host}, port ${port} (${why}).`, { nextStep, cause });
  });
  return server;
}

export const portOf = (server: Server): number => (server.address() as AddressInfo).port;

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const port = portOf(server);
  await once(server.close(), 'close');
  return port;
}

/** Never taken from a request. It ends in a slash, because clients resolve paths against it. */
export function urlOf({ public_url, host }: { public_url?: string; host: string }, server: Server): string {
  if (public_url) return public_url.replace(/\/?$/, '/');
  const name = host === '0.0.0.0' || host === '::' ? hostname() : host;
  return `http://${isIPv6(name) ? `[${name}]` : name}:${portOf(server)}/`;
}
