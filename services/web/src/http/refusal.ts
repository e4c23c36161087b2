import { exitStatusOf, EXIT, MeshError, type ErrorCode } from '@agent-cpr/protocol';

const STATUS: Partial<Record<ErrorCode, number>> = {
  usage: 400,
  bad_request: 400,
  confirm_required: 400,
  forbidden: 403,
  not_found: 404,
  busy: 409,
  limit_reached: 429,
};

/** A request that the service itself turns away. */
export class Refusal extends MeshError {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, more: { nextStep?: string; headers?: Record<string, string> } = {}) {
    const codes: Record<number, ErrorCode> = {
      401: 'forbidden',
      403: 'forbidden',
      404: 'not_found',
      429: 'limit_reached',
    };
    super(codes[status] ?? 'bad_request', message, { nextStep: more.nextStep });
    this.status = status;
    this.headers = more.headers ?? {};
  }
}

export function refuseForSeconds(waitSeconds: number, message: string): void {
  if (waitSeconds > 0)
    throw new Refusal(429, message, {
      nextStep: `Try again in ${waitSeconds} s.`,
      headers: { 'retry-after': String(waitSeconds) },
    });
}

export function statusOf(error: MeshError): number {
  if (error instanceof Refusal) return error.status;
  return STATUS[error.code] ?? (exitStatusOf(error.code) === EXIT.unreachable ? 503 : 502);
}
