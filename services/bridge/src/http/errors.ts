import { JsonRpcTransportError } from '@a2a-js/sdk/errors';

export const CODES = {
  parse: -32700,
  request: -32600,
  method: -32601,
  params: -32602,
  internal: -32603,
  /** Who the caller is, or how much it asks. A2A has no code for these. */
  refused: -32000,
} as const;

/** An error that A2A has no class for. It passes through the SDK with its code. */
export function rpcError(code: number, message: string): Error {
  return new JsonRpcTransportError({ jsonrpc: '2.0', id: null, error: { code, message } });
}

/** A request that is turned away before any method runs. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: number;
  readonly headers: Record<string, string>;

  constructor(status: number, code: number, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.headers = headers;
  }
}

export function tooMany(message: string, afterSeconds: number): Refusal {
  return new Refusal(429, CODES.refused, message, { 'retry-after': String(afterSeconds) });
}
