import { MeshError, type ErrorCode } from '@agent-cpr/protocol';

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
    super(code, message, { nextStep: details.nextStep });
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
