import type { IncomingMessage } from 'node:http';
import { readUpTo } from '@agent-cpr/files';
import { sendRequest } from '@agent-cpr/http';
import { sleep, withDeadline } from '@agent-cpr/proc';
import { checkShape, isRecord, MeshError, messageOf, parseJson, systemCodeOf } from '@agent-cpr/protocol';
import type * as z from 'zod';
import type { Login } from './login.ts';

const ANSWER_MIB_MAX = 32;
const REQUEST_MS_MAX = 30_000;
const ATTEMPTS_MAX = 5;
const WAIT_SECONDS_MAX = 32;

const NEXT_STEPS: Record<number, string> = {
  401: 'The token has expired or is wrong. Give the account a new one.',
  403: 'Apply examples/kubernetes-reader.yaml, which grants what is read.',
  429: 'The API server is overloaded, or still starting. Try again later.',
};

export interface Api extends Login {
  signal: AbortSignal;
}

export interface Answer {
  /** Without its query, which differs from run to run. */
  path: string;
  status: number;
  bytes: number;
  body: unknown;
  /** NaN unless the server asks for a wait. */
  retryAfterSeconds: number;
}

/** A GET, or with a question a POST. No redirect is followed, so the token goes to one address only. */
export async function send(api: Api, target: string, question?: object): Promise<Answer> {
  for (let attempt = 1; ; attempt++) {
    const answer = await sendOnce(api, target, question);
    // The server sheds load, and turns lists away while it fills its caches, and expects its clients to come back.
    const isPassing = (answer.status === 429 || answer.status >= 500) && answer.retryAfterSeconds <= WAIT_SECONDS_MAX;
    if (!isPassing || attempt === ATTEMPTS_MAX) return answer;
    await sleep(answer.retryAfterSeconds * 1000, undefined, { signal: api.signal }).catch(() => undefined);
    if (api.signal.aborted) return answer;
  }
}

async function sendOnce(api: Api, target: string, question?: object): Promise<Answer> {
  const path = target.replace(/\?.*/, '');
  const signal = withDeadline(api.signal, REQUEST_MS_MAX);
  const headers = {
    authorization: `Bearer ${api.token}`,
    accept: 'application/json',
    'content-type': 'application/json',
  };
  try {
    const response = await sendRequest(new URL(api.url.replace(/\/+$/, '') + target), {
      headers,
      body: question && JSON.stringify(question),
      ca: api.ca,
      rejectUnauthorized: true,
      keepsAlive: true,
      signal,
    });
    const bytes = await readBody(response, path);
    return {
      path,
      status: response.statusCode ?? 0,
      bytes: bytes.length,
      body: parseJson(bytes.toString()),
      retryAfterSeconds: Number(response.headers['retry-after']),
    };
  } catch (error) {
    if (error instanceof MeshError) throw error;
    const cause = signal.aborted ? 'it took too long' : (systemCodeOf(error) ?? messageOf(error));
    throw new MeshError('failed', `No answer from Kubernetes at ${new URL(api.url).host} (${cause}).`, {
      nextStep: /CERT|SIGNATURE/.test(cause)
        ? "Give the cluster's own CA certificate, and an address that its certificate names."
        : 'Check the address, and that the API server runs.',
      cause: error,
    });
  }
}

async function readBody(response: IncomingMessage, path: string): Promise<Buffer> {
  const bytes = await readUpTo(response, ANSWER_MIB_MAX * 2 ** 20);
  if (bytes) return bytes;
  throw new MeshError('limit_reached', `A page of ${path} is over ${ANSWER_MIB_MAX} MiB.`, {
    nextStep: 'Lower kubernetes.page_size.',
  });
}

/** What a successful answer holds. Any other answer throws. */
export function valueOf<Value>({ path, status, body }: Answer, schema: z.ZodType<Value>): Value {
  if (status !== 200 && status !== 201) {
    const reason = isRecord(body) && typeof body.reason === 'string' ? ` ${body.reason.slice(0, 60)}` : '';
    throw new MeshError('failed', `Kubernetes answered ${status}${reason} for ${path}.`, {
      nextStep: NEXT_STEPS[status] ?? "Check the address, and the API server's log.",
    });
  }
  const parsed = checkShape(schema, body);
  if (parsed.success) return parsed.data;
  throw new MeshError('failed', `The answer for ${path} is not what Kubernetes sends.`, {
    nextStep: 'Check that the address is that of the API server.',
    cause: parsed.error,
  });
}
