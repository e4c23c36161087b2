import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { sendRequest } from '@agent-cpr/http';
import { systemCodeOf } from '@agent-cpr/protocol';
import type { Endpoint } from './endpoint.ts';
import { McpFailure } from './failure.ts';

const BODY_BYTES_MAX = 16 * 1024 * 1024;

export interface HttpWatch {
  /** Ends every request. */
  signal: AbortSignal;
  fail: (failure: McpFailure) => void;
}

export function httpTransport(kind: 'http' | 'sse', endpoint: Endpoint, watch: HttpWatch): Transport {
  const fetch: FetchLike = async (url, init = {}) => {
    // Streamable HTTP works without its GET stream and its closing DELETE.
    const isNeeded = kind === 'sse' || init.method === 'POST';
    const response = await send(new URL(url), init, endpoint, watch).catch((error: unknown) => {
      if (isNeeded) watch.fail(unreachable(error));
      throw error;
    });
    if (isNeeded && response.status >= 400) watch.fail(turnedDown(response.status, kind, endpoint));
    return response;
  };
  const options = { fetch, requestInit: { headers: endpoint.headers } };
  if (kind === 'http') return new StreamableHTTPClientTransport(endpoint.url, options);
  return new SSEClientTransport(endpoint.url, options);
}

/** In place of fetch(), which takes no certificates, refuses some ports and reads without limit. */
async function send(url: URL, init: RequestInit, { tls }: Endpoint, watch: HttpWatch): Promise<Response> {
  const incoming = await sendRequest(url, {
    ...tls,
    method: init.method,
    headers: Object.fromEntries(new Headers(init.headers)),
    body: typeof init.body === 'string' ? init.body : undefined,
    signal: watch.signal,
  });
  incoming.on('error', () => undefined);
  const status = incoming.statusCode ?? 500;
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  if ([204, 205, 304].includes(status)) return new Response(null, { status, headers });
  return new Response(bounded(incoming, watch), { status, headers });
}

async function* bounded(body: AsyncIterable<Buffer>, watch: HttpWatch): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > BODY_BYTES_MAX) {
      watch.fail(new McpFailure('protocol', 'Its answer is over 16 MiB.', 'Check that its url is an MCP endpoint.'));
      return;
    }
    yield chunk;
  }
}

function unreachable(error: unknown): McpFailure {
  const code = systemCodeOf(error) ?? 'unknown error';
  if (code === 'ETIMEDOUT') return new McpFailure('timeout', 'Connecting timed out.', 'Check the route and firewall.');
  if (/^(ENOTFOUND|EAI_)/.test(code))
    return new McpFailure('refused', `Its host name does not resolve (${code}).`, "Check its url and the host's DNS.");
  if (/CERT|SSL|TLS|SIGNATURE|EPROTO/.test(code))
    return new McpFailure(
      'refused',
      `The TLS handshake failed (${code}).`,
      'Check http against https in its url, and its certificate. For a private CA, set ssl_verify to the CA file.',
    );
  if (code.startsWith('HPE_') || error instanceof RangeError)
    return new McpFailure('protocol', 'What answers there does not speak HTTP.', 'Check the port in its url.');
  return new McpFailure(
    'refused',
    code === 'ECONNREFUSED' ? 'The connection was refused.' : `The connection failed (${code}).`,
    'Start the server, or correct the host and port in its url.',
  );
}

/** The body is left out: error pages repeat the path and the token. */
function turnedDown(status: number, kind: 'http' | 'sse', { rejected }: Endpoint): McpFailure {
  if (status === 401 || status === 403)
    return new McpFailure('auth', `It refused the credentials (HTTP ${status}).${rejected.note}`, rejected.nextStep);
  if (status >= 500 || status === 429)
    return new McpFailure('refused', `It is failing or overloaded (HTTP ${status}).`, "Read the server's own log.");
  return new McpFailure(
    'protocol',
    `It answered HTTP ${status}.`,
    `Check the path in its url, and whether the server needs "transport: sse" ${kind === 'sse' ? 'removed' : 'added'}.`,
  );
}
