import type { IncomingMessage, ServerResponse } from 'node:http';

const LINGER_MS = 2000;

/** Stops at the first byte too many, whatever length the request declared. */
export function readBodyUpTo(
  request: IncomingMessage,
  bytesMax: number,
  refusal: (status: number, why: string) => Error,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const refuse = (): void => {
      request.off('data', keep);
      reject(refusal(413, `The body is larger than ${bytesMax} bytes.`));
    };
    const keep = (chunk: Buffer): void => {
      bytes += chunk.length;
      if (bytes > bytesMax) refuse();
      else chunks.push(chunk);
    };
    if (Number(request.headers['content-length']) > bytesMax) return refuse();
    request.on('data', keep).on('end', () => resolve(Buffer.concat(chunks).toString()));
    request.on('error', () => reject(refusal(400, 'The body did not arrive whole.')));
  });
}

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
