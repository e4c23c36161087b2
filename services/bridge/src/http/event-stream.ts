import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { beginEventStream } from '@agent-cpr/http';
import { HTTP_LIMITS } from './limits.ts';

/** Server-sent events, with a comment now and then so that nothing on the way takes the line for dead. */
export async function sendEvents(response: ServerResponse, events: AsyncIterable<object>): Promise<void> {
  beginEventStream(response);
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
