import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { VERSION } from '@agent-cpr/protocol';

export interface OutgoingRequest extends Pick<RequestOptions, 'auth' | 'ca' | 'rejectUnauthorized' | 'signal'> {
  headers?: Record<string, string>;
  /** Without one, the request is a GET. */
  body?: string;
  /** Those of the host that were checked. Asked a second time, the name's owner could answer with others. */
  addresses?: readonly string[];
  /** For many requests to one server. Otherwise each has a connection of its own, and no proxy from the environment. */
  keepsAlive?: boolean;
}

/**
 * Resolves at the head of the response, whose body the caller must read or destroy. No redirect is followed.
 * Not fetch(), which takes no certificates or addresses, and refuses some ports.
 */
export async function sendRequest(url: URL, outgoing: OutgoingRequest): Promise<IncomingMessage> {
  const { headers, body, addresses, keepsAlive, ...passedOn } = outgoing;
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const options: RequestOptions = {
    ...passedOn,
    method: body === undefined ? 'GET' : 'POST',
    headers: { 'user-agent': `agent-cpr/${VERSION}`, ...headers },
    agent: keepsAlive ? undefined : false,
    lookup: addresses && lookupAmong(addresses),
  };
  return new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(body));
}

function lookupAmong(addresses: readonly string[]): LookupFunction {
  const known = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, { all }, found) =>
    process.nextTick(() => (all ? found(null, known) : found(null, known[0]?.address ?? '', known[0]?.family)));
}
