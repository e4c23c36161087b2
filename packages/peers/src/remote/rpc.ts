import { MeshError, parseJson, systemCodeOf } from '@agent-cpr/protocol';
import type { Target } from './directory.ts';
import { guardedRequest, type GuardedRequest, type GuardedResponse } from './guarded-request.ts';
import { recordOf, stringOf } from './loose-json.ts';

const RESPONSE_BYTES_MAX = 2 * 1024 * 1024;
const PROXY_GAVE_UP = [502, 504, 524];
const CUT_OFF = ['ECONNRESET', 'EPIPE'];
const QUOTED_CHARS = 300;

export const RPC = { noMethod: -32601, noTask: -32001 } as const;

export type Patience = Pick<GuardedRequest, 'timeoutMs' | 'signal'>;

/** A JSON-RPC error. `said` is the peer's own text, and is not in the message until it has been screened. */
export class RpcError extends MeshError {
  readonly rpcCode: number;
  readonly said: string;

  constructor(peer: string, error: Record<string, unknown>) {
    const rpcCode = typeof error.code === 'number' ? error.code : 0;
    super('failed', `${peer} refused the request (${rpcCode}).`);
    this.rpcCode = rpcCode;
    this.said = stringOf(error.message).slice(0, QUOTED_CHARS);
  }
}

export const isRpcError = (error: unknown, code: number): boolean =>
  error instanceof RpcError && error.rpcCode === code;

/** Whether the peer may have received the request all the same. */
export function isInDoubt(error: unknown): boolean {
  return error instanceof MeshError && (error.code === 'timeout' || CUT_OFF.includes(systemCodeOf(error.cause) ?? ''));
}

/** The token goes to the origin that it was configured for, and to no other. */
export function requestTo(target: Target, request: Omit<GuardedRequest, 'allow'>): Promise<GuardedResponse> {
  const isOwn = new URL(request.url).origin === new URL(target.url).origin;
  const login = target.token && isOwn ? { authorization: `Bearer ${target.token}` } : undefined;
  const headers = { accept: 'application/json', ...request.headers, ...login };
  return guardedRequest({ ...request, headers, allow: target.allow, bytesMax: RESPONSE_BYTES_MAX });
}

/** Returns a JSON-RPC response that holds a result. Anything else is thrown. */
export async function postRpc(
  target: Target,
  request: Patience & { url: string; body: string; headers?: Record<string, string> },
): Promise<{ text: string; result: unknown }> {
  const headers = { 'content-type': 'application/json', ...request.headers };
  const { status, text } = await requestTo(target, { ...request, headers });
  const { error, result } = recordOf(parseJson(text));
  if (error && ![401, 403, 429].includes(status)) throw new RpcError(target.name, recordOf(error));
  if (status >= 300) throw statusError(target, status);
  if (!result) throw foreignReply(target);
  return { text, result };
}

export function foreignReply({ name }: Target): MeshError {
  return new MeshError('foreign_reply', `${name} answered, but not as an A2A agent does.`, {
    nextStep: 'Check its URL.',
  });
}

export function statusError({ name, token }: Target, status: number): MeshError {
  const said = `${name} answered HTTP ${status}`;
  if (status === 401 || status === 403)
    return new MeshError('forbidden', `${said}: it ${token ? 'refuses the token' : 'wants a token'}.`, {
      nextStep: "Ask its owner for a token, and put that in the peer's entry in the config.",
    });
  if (status === 429)
    return new MeshError('limit_reached', `${said}: too many requests.`, { nextStep: 'Try again in a minute.' });
  if (status === 413) return new MeshError('limit_reached', `${said}: too large.`, { nextStep: 'Send less text.' });
  if (status < 400)
    return new MeshError('failed', `${said}, a redirect, which is not followed.`, {
      nextStep: 'Put the final URL in the config.',
    });
  return new MeshError(PROXY_GAVE_UP.includes(status) ? 'timeout' : 'failed', `${said}.`, {
    nextStep: 'Check its URL, and that it is running.',
  });
}
