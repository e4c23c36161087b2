import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { VERSION } from '@agent-cpr/protocol';

export type TlsSettings = Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'passphrase' | 'rejectUnauthorized'>;

export interface OutgoingRequest extends TlsSettings, Pick<RequestOptions, 'auth' | 'signal'> {
  /** By default POST with a body, and GET without. */
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  /** Those of the host that were checked. Asked a second time, the name's owner could answer with others. */
  addresses?: readonly string[];
  /** For many requests to one server. Otherwise each has a connection of its own, and no proxy from the environment. */
  keepsAlive?: boolean;
  /** Until this is called, no byte has left on a connection of its own. */
  onConnect?: () => void;
}

/**
 * Resolves at the head of the response, whose body the caller must read or destroy. No redirect is followed.
 * Not fetch(), which takes no certificates or addresses, and refuses some ports.
 */
export async function sendRequest(url: URL, outgoing: OutgoingRequest): Promise<IncomingMessage> {
  const { method, headers, body, addresses, keepsAlive, onConnect, ...passedOn } = outgoing;
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const options: RequestOptions = {
    ...passedOn,
    method: method ?? (body === undefined ? 'GET' : 'POST'),
    headers: { 'user-agent': `agent-cpr/${VERSION}`, ...headers },
    agent: keepsAlive ? undefined : false,
    lookup: addresses && lookupAmong(addresses),
  };
  return new Promise((resolve, reject) => {
    const sending = request(url, options, resolve).on('error', reject);
    if (onConnect) sending.on('socket', (socket) => socket.once('connect', onConnect));
    sending.end(body);
  });
}

function lookupAmong(addresses: readonly string[]): LookupFunction {
  const known = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, { all }, found) =>
    process.nextTick(() => (all ? found(null, known) : found(null, known[0]?.address ?? '', known[0]?.family)));
}
