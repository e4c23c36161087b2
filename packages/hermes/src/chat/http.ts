import type { IncomingMessage } from 'node:http';
import { sendRequest, type OutgoingRequest } from '@agent-cpr/http';
import { isRecord, parseJson } from '@agent-cpr/protocol';

const REPLY_CHARS_MAX = 1024 * 1024;

export type Request = Pick<OutgoingRequest, 'headers' | 'body' | 'onConnect'> & { signal: AbortSignal };

/** Each request has its own connection: on a reused one, a failure would not tell whether it had arrived. */
export async function open(url: string, request: Request): Promise<IncomingMessage> {
  const headers = { 'content-type': 'application/json', ...request.headers };
  return (await sendRequest(new URL(url), { ...request, headers })).setEncoding('utf8');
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
