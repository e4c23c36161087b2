import type { CommandName, Result } from './commands.ts';
import type { ErrorBody } from './errors.ts';

/** A recovery request as it travels. */
export interface RequestMessage {
  command: string;
  params?: Record<string, unknown>;
  /** A label for logs. It proves nothing. */
  source?: string;
  reply_to?: string;
  /** Makes the retry of a mutating command safe. */
  id?: string;
}

export interface SuccessReply<Name extends CommandName = CommandName> {
  ok: true;
  agent: string;
  command: Name;
  result: Result<Name>;
}

export interface FailureReply {
  ok: false;
  agent: string;
  /** Null when the request named none. */
  command: string | null;
  error: ErrorBody;
}

export type Reply<Name extends CommandName = CommandName> = SuccessReply<Name> | FailureReply;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The parsed value, or undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
