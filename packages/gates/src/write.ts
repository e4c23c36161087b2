import type { GateRequest } from '@agent-cpr/calls';

/** A request that would publish something. */
export type Write = Exclude<GateRequest, { op: 'status' }>;

/** The report name, post file or branch that a request is about. */
export function targetOf(request: Write): string {
  if (request.op === 'report') return request.name;
  return request.op === 'post' ? request.path : request.branch;
}
