import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { readUpTo } from '@agent-cpr/files';
import { sendRequest, withoutBrackets } from '@agent-cpr/http';
import { formatDuration, MeshError, systemCodeOf } from '@agent-cpr/protocol';
import { addressRefusal, urlRefusal, type AllowList } from './address-rules.ts';

const USUAL_TIMEOUT_MS = 10_000;
const USUAL_BYTES_MAX = 1024 * 1024;

export interface UrlCheck {
  allow: AllowList;
  /** Every address of a host name. The system's resolver by default. */
  resolve?: (host: string) => Promise<string[]>;
  /** For everything, from resolving the name to the last byte. 10 s by default. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface GuardedRequest extends UrlCheck {
  url: string;
  headers?: Record<string, string>;
  /** Without one, the request is a GET. */
  body?: string;
  /** Of the response's body, 1 MiB by default. With 0 the body is not read. */
  bytesMax?: number;
}

export interface GuardedResponse {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** Gives the addresses that a URL may be called at, without connecting. Throws `forbidden`, `no_host` or `timeout`. */
export async function checkUrl(text: string, check: UrlCheck): Promise<string[]> {
  const fault = urlRefusal(text);
  if (fault) throw new MeshError('forbidden', `That URL is not called: ${fault}.`);
  const url = new URL(text);
  const host = withoutBrackets(url.hostname);
  const { allow, resolve = resolveHost } = check;
  const addresses = isIP(host) ? [host] : await bounded(url, check, () => resolve(host));
  const refusal = addressRefusal(url, addresses, allow);
  if (refusal) throw new MeshError('forbidden', `${url.origin} is not called: ${refusal}.`);
  return addresses;
}

/**
 * One request, to the very addresses that were checked. Any status is returned, and a redirect is never followed.
 * Throws as `checkUrl` does, and `limit_reached` for too large a body. No error quotes a path, a header or a body.
 */
export async function guardedRequest(request: GuardedRequest): Promise<GuardedResponse> {
  const startedMs = performance.now();
  const addresses = await checkUrl(request.url, request);
  const url = new URL(request.url);
  return bounded(url, request, (signal) => exchange(url, addresses, request, signal), performance.now() - startedMs);
}

async function resolveHost(host: string): Promise<string[]> {
  const { lookup } = await import('node:dns/promises');
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

async function bounded<Value>(
  url: URL,
  { timeoutMs = USUAL_TIMEOUT_MS, signal }: UrlCheck,
  work: (signal: AbortSignal) => Promise<Value>,
  spentMs = 0,
): Promise<Value> {
  const stop = new AbortController();
  let giveUp = (): void => undefined;
  const late = new Promise<never>((_, reject) => {
    giveUp = () => reject(new MeshError('timeout', `${url.host} did not answer within ${formatDuration(timeoutMs)}.`));
  });
  const timer = setTimeout(giveUp, Math.max(0, timeoutMs - spentMs));
  signal?.addEventListener('abort', giveUp);
  try {
    if (signal?.aborted) giveUp();
    return await (signal?.aborted ? late : Promise.race([work(stop.signal), late]));
  } catch (cause) {
    if (cause instanceof MeshError) throw cause;
    throw new MeshError('no_host', `Cannot reach ${url.host} (${systemCodeOf(cause) ?? 'no code'}).`, {
      nextStep: 'Check that address, and that its server is up. Then try again.',
      cause,
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
    stop.abort();
  }
}

async function exchange(
  url: URL,
  addresses: string[],
  { headers, body, bytesMax = USUAL_BYTES_MAX }: GuardedRequest,
  signal: AbortSignal,
): Promise<GuardedResponse> {
  const incoming = await sendRequest(url, { headers, body, addresses, signal });
  try {
    const text = bytesMax === 0 ? '' : await readBody(url, incoming, bytesMax);
    return { status: incoming.statusCode ?? 0, headers: incoming.headers, text };
  } finally {
    incoming.destroy();
  }
}

async function readBody(url: URL, incoming: AsyncIterable<Buffer>, bytesMax: number): Promise<string> {
  const bytes = await readUpTo(incoming, bytesMax);
  if (!bytes) throw new MeshError('limit_reached', `${url.host} sent more than ${bytesMax} bytes.`);
  return new TextDecoder().decode(bytes);
}
