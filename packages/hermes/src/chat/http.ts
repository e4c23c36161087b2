import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isRecord, parseJson } from '@agent-cpr/protocol';

const REPLY_CHARS_MAX = 1024 * 1024;

export interface Request {
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
  signal: AbortSignal;
  /** Until this is called, no byte has left. */
  onConnect?: () => void;
}

/** Each request has its own connection: on a reused one, a failure would not tell whether it had arrived. */
export async function open(url: string, { headers, body, signal, onConnect }: Request): Promise<IncomingMessage> {
  const { request } = await import('node:http');
  const method = body === undefined ? 'GET' : 'POST';
  const outgoing = request(url, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    signal,
    agent: false,
  });
  outgoing.on('socket', (socket) => socket.once('connect', () => onConnect?.()));
  // Once there is a response, its reader gets the error.
  outgoing.on('error', () => undefined);
  const [response] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
  return response.setEncoding('utf8');
}

export async function askJson(
  url: string,
  request: Request,
): Promise<{ status: number; body: Record<string, unknown> }> {
  const response = await open(url, request);
  let text = '';
  for await (const piece of response as AsyncIterable<string>) if ((text += piece).length > REPLY_CHARS_MAX) break;
  const body = parseJson(text);
  return { status: response.statusCode ?? 0, body: isRecord(body) ? body : {} };
}
