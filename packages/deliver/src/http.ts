import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { askedWaitMs, sendRequest } from '@agent-cpr/http';
import { childOf } from '@agent-cpr/proc';
import { isRecord, parseJson, systemCodeOf } from '@agent-cpr/protocol';
import type { Failure, Part } from './sender.ts';

const DEADLINE_MS = 15_000;
const ANSWER_BYTES_MAX = 64 * 1024;
const PASSING_STATUSES = [408, 425, 429];

export interface Request {
  url: string | URL;
  headers?: Record<string, string>;
  /** Without one, the request is a GET. */
  body?: string;
  deadlineMs?: number;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** Empty unless the text is a JSON object. */
  json: Record<string, unknown>;
}

/** What a service's answer says beyond its status. */
export interface Reading {
  /** Whether the body is the service's receipt. By default any is, but a web page: a wrong URL often gives one. */
  isReceipt?: boolean;
  detail?: unknown;
  retryAfterSeconds?: unknown;
}

export const JSON_TYPE = { 'content-type': 'application/json' };

/** Without `read`, the status alone decides, and the answer's body is not waited for. */
export function httpPart(request: Request, read?: (answer: Answer) => Reading): Part {
  return async (signal) => {
    const { host } = new URL(request.url);
    try {
      const answer = await exchange(request, read !== undefined, signal);
      return judge(host, answer, read?.(answer) ?? {});
    } catch (error) {
      // Only the code is passed on: a message may quote the request.
      const code = systemCodeOf(error) ?? 'no code';
      const reason = code === 'ETIMEDOUT' ? `${host} did not answer in time.` : `Cannot reach ${host} (${code}).`;
      return { isPermanent: false, reason };
    }
  };
}

function judge(host: string, { status, headers, text }: Answer, reading: Reading): Failure | undefined {
  const said = `${host} answered ${status}`;
  if (status < 300)
    return (reading.isReceipt ?? !text.trimStart().startsWith('<'))
      ? undefined
      : { isPermanent: true, reason: `${said}, but not as this kind of service does. Check the URL.` };
  // Following it would hand the text and the credentials to whichever host it names.
  if (status < 400)
    return { isPermanent: true, reason: `${said}, a redirect, which is not followed. Use the final URL.` };
  const detail = typeof reading.detail === 'string' && reading.detail.trim() ? `: ${reading.detail.trim()}` : '';
  return {
    isPermanent: status < 500 && !PASSING_STATUSES.includes(status),
    reason: `${said}${detail}`.replace(/[^.!?]$/, '$&.'),
    retryAfterMs: askedWaitMs(reading.retryAfterSeconds) ?? askedWaitMs(headers['retry-after']),
  };
}

async function exchange(
  { url, headers, body, deadlineMs }: Request,
  readsBody: boolean,
  signal?: AbortSignal,
): Promise<Answer> {
  const sending = childOf(signal);
  let late: Error | undefined;
  const timer = setTimeout(() => {
    late = Object.assign(new Error('No answer in time.'), { code: 'ETIMEDOUT' });
    sending.abort();
  }, deadlineMs ?? DEADLINE_MS);
  let incoming: IncomingMessage | undefined;
  try {
    incoming = await sendRequest(new URL(url), { headers, body, signal: sending.signal });
    const text = readsBody ? await readBounded(incoming) : '';
    const json = parseJson(text);
    return { status: incoming.statusCode ?? 0, headers: incoming.headers, text, json: isRecord(json) ? json : {} };
  } catch (error) {
    throw late ?? error;
  } finally {
    clearTimeout(timer);
    incoming?.destroy();
    sending.abort();
  }
}

async function readBounded(incoming: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= ANSWER_BYTES_MAX) break;
  }
  return Buffer.concat(chunks).toString('utf8', 0, ANSWER_BYTES_MAX);
}
