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
