import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { CODES, Refusal } from './errors.ts';
import { HTTP_LIMITS } from './limits.ts';

/** Stops at the first byte too many, whatever length the request declared. */
export function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const refuse = (): void => {
      request.off('data', keep);
      reject(new Refusal(413, CODES.request, `The body is larger than ${HTTP_LIMITS.bodyBytes} bytes.`));
    };
    const keep = (chunk: Buffer): void => {
      bytes += chunk.length;
      if (bytes > HTTP_LIMITS.bodyBytes) refuse();
      else chunks.push(chunk);
    };
    if (Number(request.headers['content-length']) > HTTP_LIMITS.bodyBytes) return refuse();
    request.on('data', keep).on('end', () => resolve(Buffer.concat(chunks).toString()));
    request.on('error', () => reject(new Refusal(400, CODES.request, 'The body did not arrive whole.')));
  });
}

const LINGER_MS = 2000;

export function sendJson(
  response: ServerResponse,
  status: number,
  body: object,
  headers: Record<string, string> = {},
): void {
  const text = JSON.stringify(body);
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    ...headers,
  });
  response.end(text);
  // Closing at once would reset a sender that is still writing, and it would never read why.
  const { req: request } = response;
  if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), LINGER_MS).unref();
}

/** Server-sent events, with a comment now and then so that nothing on the way takes the line for dead. */
export async function sendEvents(response: ServerResponse, events: AsyncIterable<object>): Promise<void> {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  const heartbeat = setInterval(() => response.write(': waiting\n\n'), HTTP_LIMITS.heartbeatMs);
  try {
    for await (const event of events) {
      if (response.destroyed) return;
      if (!response.write(`data: ${JSON.stringify(event)}\n\n`))
        await once(response, 'drain', { signal: AbortSignal.timeout(HTTP_LIMITS.slowReaderMs) });
    }
    response.end();
  } catch {
    response.destroy();
  } finally {
    clearInterval(heartbeat);
  }
}
