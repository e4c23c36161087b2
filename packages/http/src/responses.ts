import type { ServerResponse } from 'node:http';

const LINGER_MS = 2000;

export function sendBody(
  response: ServerResponse,
  status: number,
  body: string | Buffer,
  headers: Record<string, string>,
): void {
  response.writeHead(status, {
    'content-length': Buffer.byteLength(body),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    ...headers,
  });
  response.end(body);
  // Closing at once would reset a sender that is still writing, and it would never read why.
  const { req: request } = response;
  if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), LINGER_MS).unref();
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: object,
  headers: Record<string, string> = {},
): void {
  sendBody(response, status, JSON.stringify(body), { 'content-type': 'application/json', ...headers });
}

/** Answers 304, and returns true, when the client has this version already. */
export function sendIfUnchanged(response: ServerResponse, headers: Record<string, string> & { etag: string }): boolean {
  const isUnchanged = response.req.headers['if-none-match']?.includes(headers.etag) ?? false;
  if (isUnchanged) response.writeHead(304, headers).end();
  return isUnchanged;
}

export function beginEventStream(response: ServerResponse): void {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    // Or nginx would hold the events back.
    'x-accel-buffering': 'no',
  });
}
