import { isIP, isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import type { Mesh, MeshServer } from '@agent-cpr/config';
import { isLoopback } from '@agent-cpr/http';
import { MeshError } from '@agent-cpr/protocol';

export const LOOPBACK = '127.0.0.1';
export const DEFAULT_PORT = 4222;
const PORT_MAX = 65_535;
const ROUTE_PORT_OFFSET = 2000;
const CLUSTER_SIZES = [3, 5];

export interface Layout {
  port?: number;
  listen?: string;
  advertise?: string;
  cluster?: string;
}

export const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::';
export const hostAndPort = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

/** Where the servers of a cluster talk to each other: 6222 beside 4222. */
export function routePort({ port }: MeshServer): number {
  return port + (port + ROUTE_PORT_OFFSET > PORT_MAX ? -ROUTE_PORT_OFFSET : ROUTE_PORT_OFFSET);
}

/** Every server's URL, as dialled from the host of the server named `here`, or from any other. */
export function serverUrls({ servers, tls }: Pick<Mesh, 'servers' | 'tls'>, here?: string): string[] {
  return servers.map(({ name, address, listen, port }) => {
    const host = name !== here ? address : isWildcard(listen) ? LOOPBACK : listen;
    return `${tls ? 'tls' : 'nats'}://${hostAndPort(host, port)}`;
  });
}

/** The URLs for the host that keeps the record. */
export function homeUrls(mesh: Pick<Mesh, 'servers' | 'tls'>): string[] {
  return serverUrls(mesh, mesh.servers[0]?.name);
}

/** The port at which these URLs expect a server on this host, or else the usual one. */
export function localPortIn(urls: readonly string[]): number {
  const local = urls.map((url) => new URL(url)).find(({ hostname }) => isLoopback(hostname));
  return Number(local?.port ?? DEFAULT_PORT);
}

export function parseAddress(typed: string, flag: string): { host: string; port: number | undefined } {
  const text = typed.trim().toLowerCase();
  const match = isIPv6(text) ? [text, text] : /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(text);
  const host = match?.[1] ?? match?.[2] ?? '';
  const port = match?.[3] === undefined ? undefined : Number(match[3]);
  const isHostName = host.length <= 253 && /^([a-z\d][a-z\d-]*\.)*[a-z\d][a-z\d-]*$/.test(host) && /[a-z]/.test(host);
  if (((isIP(host) && !host.includes('%')) || isHostName) && port !== 0 && (port ?? 1) <= PORT_MAX)
    return { host, port };
  throw new MeshError('usage', `${flag} takes a host name or an IP address, not ${JSON.stringify(typed)}.`, {
    nextStep: 'Write it as mink, 10.0.0.5 or 10.0.0.5:4222.',
  });
}

/** The servers that the flags ask for. What they leave open stays as it was. */
export function planServers(layout: Layout, earlier: readonly MeshServer[], defaultPort: number): MeshServer[] {
  const listen = layout.listen === undefined ? undefined : parseAddress(layout.listen, '--listen');
  const advertised = layout.advertise === undefined ? undefined : parseAddress(layout.advertise, '--advertise').host;
  const port = listen?.port ?? layout.port;
  const fresh = { name: 'n1', address: LOOPBACK, listen: LOOPBACK, port: defaultPort };
  const [first = fresh, ...others] =
    layout.cluster === undefined
      ? earlier.map((server) => ({ ...server, port: layout.port ?? server.port }))
      : clusterOf(layout.cluster, port ?? earlier[0]?.port ?? defaultPort, earlier);
  const own = { ...first, listen: listen?.host ?? first.listen };
  if (layout.cluster === undefined) own.port = port ?? own.port;
  if (listen && others.length === 0 && listen.host !== first.listen)
    own.address = isWildcard(listen.host) ? parseAddress(hostname(), '--advertise').host : listen.host;
  own.address = advertised ?? own.address;

  const servers = [own, ...others];
  const places = servers.flatMap((server) => [server.port, routePort(server)].map((at) => `${server.address} ${at}`));
  if (new Set(places).size < places.length || servers.some(({ address }) => isWildcard(address)))
    throw new MeshError('usage', 'Each server needs an address of its own, which other hosts can dial.');
  return servers;
}

function clusterOf(typed: string, port: number, earlier: readonly MeshServer[]): MeshServer[] {
  const members = typed.split(',').map((address) => parseAddress(address, '--cluster'));
  if (!CLUSTER_SIZES.includes(members.length))
    throw new MeshError('usage', `--cluster takes three or five addresses, not ${members.length}.`, {
      nextStep: "Give this host's first. Two servers cannot survive the loss of one.",
    });
  return members.map((member, index) => ({
    name: `n${index + 1}`,
    address: member.host,
    // On its own host, a name often resolves to loopback.
    listen: isIP(member.host) || isLoopback(member.host) ? member.host : '0.0.0.0',
    port: member.port ?? port,
    host: earlier.find(({ address }) => address === member.host)?.host,
  }));
}
