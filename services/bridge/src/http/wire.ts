import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { readBodyUpTo } from '@agent-cpr/http';
import { CODES, Refusal } from './errors.ts';
import { HTTP_LIMITS } from './limits.ts';

export function readBody(request: IncomingMessage): Promise<string> {
  return readBodyUpTo(request, HTTP_LIMITS.bodyBytes, (status, why) => new Refusal(status, CODES.request, why));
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
