import { MeshError, shortened, type ErrorCode } from '@agent-cpr/protocol';

const MESSAGE_CHARS_MAX = 1000;

interface Details {
  isTransient?: boolean;
  status?: number;
  retryAfterMs?: number;
  nextStep?: string;
}

/** Never holds the token. */
export class ForgeError extends MeshError {
  /** The same call may work later. If it was a write, it may have happened. */
  readonly isTransient: boolean;
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, message: string, details: Details = {}) {
    // It may quote a name that the forge chose.
    super(code, shortened(message, MESSAGE_CHARS_MAX), { nextStep: details.nextStep });
    this.isTransient = details.isTransient ?? false;
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** Undefined where the forge answered with this status. */
export async function unless<Value>(status: number, call: Promise<Value>): Promise<Value | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ForgeError && error.status === status) return undefined;
    throw error;
  }
}
