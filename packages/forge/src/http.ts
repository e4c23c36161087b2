import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRecord, parseJson, systemCodeOf, type ErrorCode } from '@agent-cpr/protocol';
import { readUpTo } from '@agent-cpr/files';
import { askedWaitMs, sendRequest } from '@agent-cpr/http';
import { childOf } from '@agent-cpr/proc';
import { ForgeError } from './errors.ts';

const ANSWER_BYTES_MAX = 32 * 1024 * 1024;
const ATTEMPTS_MAX = 4;
const WAIT_MS_MAX = 30_000;

export interface ForgeAccess {
  /** As in a browser, without /api/v1. */
  url: string;
  /** Without one, only public repos can be read. */
  token?: string;
  signal?: AbortSignal;
  /** For one request. The default is 30 seconds. */
  timeoutMs?: number;
  /** Before the second attempt, and doubled from there. The default is half a second. */
  pauseMs?: number;
}

export interface Request {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** From the server's root, with the query. */
  path: string;
  body?: object;
}

export interface Answer {
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

const REFUSALS: Record<number, [ErrorCode, string] | undefined> = {
  401: ['forbidden', 'Check that the token is right and has not been revoked.'],
  403: ['forbidden', "Check the token's scopes, and its user's access to the repo."],
  404: ['not_found', "Check the name, and that the token's user may see it."],
  423: ['forbidden', 'The repo is archived. Unarchive it, or name another.'],
};
const SWITCHED_OFF =
  "Check that the repo has issues and pull requests switched on, and that the token's user sees them.";

/** Reads are tried again. A write is only after a 429, which says that it was not carried out. */
export async function send(access: ForgeAccess, request: Request): Promise<Answer> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await sendOnce(access, request);
    } catch (error) {
      if (!(error instanceof ForgeError) || !error.isTransient || attempt === ATTEMPTS_MAX) throw error;
      const waitMs = error.retryAfterMs ?? (access.pauseMs ?? 500) * 2 ** (attempt - 1);
      const isSafe = error.status === 429 || (request.method === 'GET' && error.code !== 'timeout');
      if (!isSafe || waitMs > WAIT_MS_MAX) throw error;
      await sleep(waitMs, undefined, { signal: access.signal }).catch(() => Promise.reject(error));
    }
  }
}

async function sendOnce(access: ForgeAccess, request: Request): Promise<Answer> {
  const { origin, host, pathname } = new URL(access.url);
  const timeout = AbortSignal.timeout(access.timeoutMs ?? 30_000);
  const sending = childOf(access.signal);
  try {
    const response = await sendRequest(new URL(origin + pathname.replace(/\/+$/, '') + request.path), {
      method: request.method,
      headers: {
        ...(request.body && { 'content-type': 'application/json' }),
        ...(access.token && { authorization: `token ${access.token}` }),
      },
      body: request.body && JSON.stringify(request.body),
      signal: AbortSignal.any([timeout, sending.signal]),
    });
    const bytes = await readUpTo(response, ANSWER_BYTES_MAX);
    if (!bytes) throw new ForgeError('limit_reached', `${host} answered with more than 32 MiB.`);
    const { statusCode: status = 0, headers } = response;
    const answer = { headers, bytes };
    if (status >= 300) throw refusal(access, request, status, answer);
    return answer;
  } catch (error) {
    if (error instanceof ForgeError) throw error;
    const details = { isTransient: true, nextStep: "Check the forge's URL, and that it is up." };
    if (timeout.aborted || access.signal?.aborted)
      throw new ForgeError('timeout', `${host} did not answer in time.`, details);
    // Only the code is passed on: a message may quote the request's headers.
    const code = systemCodeOf(error) ?? 'no code';
    throw new ForgeError('no_host', `Cannot reach ${host} (${code}).`, details);
  } finally {
    sending.abort();
  }
}

function refusal({ url, token }: ForgeAccess, { method, path }: Request, status: number, answer: Answer): ForgeError {
  const said = `${new URL(url).host} answered ${status} to ${method} ${path.replace(/\?.*/, '')}`;
  // Following it would hand the token to whichever host it names, and turn a write into a read.
  if (status < 400)
    return new ForgeError('failed', `${said}, a redirect, which is not followed.`, {
      status,
      nextStep: "Use the forge's final URL, and the repo's present name.",
    });
  const json = parseJson(answer.bytes.toString());
  const reason = isRecord(json) && typeof json.message === 'string' ? json.message : '';
  const detail = (token ? reason.replaceAll(token, '[token]') : reason).replace(/[\s\p{Cc}]+/gu, ' ').slice(0, 300);
  const [code, nextStep] = REFUSALS[status] ?? [status === 429 ? 'busy' : 'failed'];
  return new ForgeError(code, `${said}${detail.trim() && `: ${detail.trim()}`}`.replace(/[^.!?]$/, '$&.'), {
    status,
    nextStep: status === 404 && /\/(issues|pulls)(\?|$)/.test(path) ? SWITCHED_OFF : nextStep,
    isTransient: status >= 500 || [408, 425, 429].includes(status),
    retryAfterMs: askedWaitMs(answer.headers['retry-after']),
  });
}
