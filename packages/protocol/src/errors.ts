/** Codes that travel in replies. */
export const REPLY_CODES = [
  'bad_request',
  'unknown_command',
  'confirm_required',
  'forbidden',
  'not_found',
  'busy',
  'limit_reached',
  'failed',
] as const;
export type ReplyCode = (typeof REPLY_CODES)[number];

/** Why no reply came. The last four are for routes other than NATS. */
const UNREACHABLE_CODES = [
  'no_server',
  'no_daemon',
  'timeout',
  'no_host',
  'host_key',
  'no_login',
  'no_program',
] as const;

/** Codes for what goes wrong on the caller's side. */
export type LocalCode = 'usage' | 'config' | 'foreign_reply' | 'skipped' | (typeof UNREACHABLE_CODES)[number];
export type ErrorCode = ReplyCode | LocalCode;

export interface ErrorBody<Code extends ErrorCode = ReplyCode> {
  code: Code;
  message: string;
  next_step?: string;
  /** The end of the gateway's log, when a start failed. */
  log?: string[];
}

/** An expected failure. Programs read the code; people read the message and the next step. */
export class MeshError extends Error {
  override readonly name = 'MeshError';
  readonly code: ErrorCode;
  readonly nextStep: string | undefined;
  readonly log: string[] | undefined;

  constructor(code: ErrorCode, message: string, details: { nextStep?: string; log?: string[]; cause?: unknown } = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.nextStep = details.nextStep;
    this.log = details.log;
  }

  static fromBody(body: ErrorBody<ErrorCode>): MeshError {
    return new MeshError(body.code, body.message, { nextStep: body.next_step, log: body.log });
  }

  toBody(): ErrorBody<ErrorCode> {
    return { code: this.code, message: this.message, next_step: this.nextStep, log: this.log };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function nextStepOf(error: unknown): string | undefined {
  return error instanceof MeshError ? error.nextStep : undefined;
}

/** The code of a system or SQLite error, such as ENOENT. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Any error as it goes into a reply. */
export function replyErrorOf(error: unknown): ErrorBody {
  if (!(error instanceof MeshError)) return { code: 'failed', message: messageOf(error) };
  return { ...error.toBody(), code: REPLY_CODES.find((code) => code === error.code) ?? 'failed' };
}

export const EXIT = { done: 0, failed: 1, usage: 2, unreachable: 3 } as const;

export function exitStatusOf(code: ErrorCode): number {
  if (code === 'usage' || code === 'config') return EXIT.usage;
  if (UNREACHABLE_CODES.some((known) => known === code)) return EXIT.unreachable;
  return EXIT.failed;
}

/** An error as one text, with its next step. */
export function explain(error: unknown): string {
  return error instanceof MeshError && error.nextStep ? `${error.message} ${error.nextStep}` : messageOf(error);
}
