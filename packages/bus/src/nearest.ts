import { hostname, networkInterfaces } from 'node:os';

/** In random order, but this host's own first: no fault of the network or of another host can part it from that one. */
export function nearestFirst(servers: readonly string[]): string[] {
  if (servers.length < 2) return [...servers];
  const own = ownAddresses();
  return servers
    .map((url) => ({ url, rank: Math.random() + (own.some((address) => url.includes(`/${address}:`)) ? 0 : 1) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ url }) => url);
}

function ownAddresses(): string[] {
  try {
    const found = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
    return [hostname(), ...found.map(({ address, family }) => (family === 'IPv6' ? `[${address}]` : address))];
  } catch {
    // A unit's sandbox may forbid asking.
    return [hostname()];
  }
}
