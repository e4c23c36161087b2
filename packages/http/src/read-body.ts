import type { IncomingMessage } from 'node:http';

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
