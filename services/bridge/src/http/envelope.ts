import { isLegacyJsonRpcMethod, isV1JsonRpcMethod } from '@a2a-js/sdk/compat/v0_3';
import { VersionNotSupportedError, toJsonRpcError } from '@a2a-js/sdk/errors';
import { isDeeperThan, isRecord, parseJson } from '@agent-cpr/protocol';
import { CODES } from './errors.ts';
import { HTTP_LIMITS } from './limits.ts';
import { paramsProblem } from './params.ts';

export const DIALECTS = ['legacy', '0.3', '1.0'] as const;
export type Dialect = (typeof DIALECTS)[number];
export type RpcId = string | number | null;

export interface RpcRequest {
  id: RpcId;
  method: string;
  params: Record<string, unknown>;
  /** `shared`: legacy and 0.3 both have the method, so the task decides. */
  dialect: Dialect | 'shared';
}

export interface RpcFailure {
  id: RpcId;
  error: { code: number; message: string };
}

const LEGACY_ONLY = ['tasks/send', 'tasks/sendSubscribe', 'tasks/pushNotification/set', 'tasks/pushNotification/get'];
const SHARED = ['tasks/get', 'tasks/cancel', 'tasks/resubscribe'];

/** Major and minor. A request that names none is 0.3. */
export function versionOf(header: string | undefined): string {
  const named = header?.trim() ?? '';
  return /^(\d+\.\d+)(\.\d+)?$/.exec(named)?.[1] ?? (named || '0.3');
}

function dialectOf(method: string): RpcRequest['dialect'] | undefined {
  if (LEGACY_ONLY.includes(method)) return 'legacy';
  if (SHARED.includes(method)) return 'shared';
  if (method in Object.prototype) return undefined;
  if (isV1JsonRpcMethod(method)) return '1.0';
  return isLegacyJsonRpcMethod(method) ? '0.3' : undefined;
}

function isId(id: unknown): id is RpcId {
  return id === null || Number.isSafeInteger(id) || (typeof id === 'string' && id.length <= HTTP_LIMITS.idChars);
}

/** Any text becomes a request that is safe to hand on, or the error to answer with. */
export function parseEnvelope(text: string, versionHeader?: string): RpcRequest | RpcFailure {
  const fail = (id: RpcId, code: number, message: string): RpcFailure => ({ id, error: { code, message } });
  const body = parseJson(text.replace(/^\uFEFF/, ''));
  if (body === undefined) return fail(null, CODES.parse, 'The body is not valid JSON.');
  if (!isRecord(body)) return fail(null, CODES.request, 'Send one JSON-RPC request, as an object.');
  const { jsonrpc, id = null, method, params = {} } = body;
  if (!isId(id)) return fail(null, CODES.request, 'The id must be a whole number or a short string.');
  if (jsonrpc !== '2.0') return fail(id, CODES.request, 'The member jsonrpc must be "2.0".');
  if (typeof method !== 'string' || !method) return fail(id, CODES.request, 'The method must be a string.');
  if (isDeeperThan(body, HTTP_LIMITS.jsonDepth))
    return fail(id, CODES.request, `The request is nested more than ${HTTP_LIMITS.jsonDepth} levels deep.`);
  const dialect = dialectOf(method);
  if (!dialect) return fail(id, CODES.method, 'Method not found.');
  if (!['0.1', '0.2', '0.3', '1.0'].includes(versionOf(versionHeader)))
    return { id, error: toJsonRpcError(new VersionNotSupportedError('Use A2A version 1.0 or 0.3.')) };
  if (!isRecord(params)) return fail(id, CODES.params, 'The params must be an object.');
  const problem = paramsProblem(method, params);
  return problem ? fail(id, CODES.params, problem) : { id, method, params, dialect };
}
