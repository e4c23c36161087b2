import { calls, issueWords, JOB_LIMITS, type Verb } from '@agent-cpr/calls';
import { checkShape, isDeeperThan, MeshError, parseJson } from '@agent-cpr/protocol';

const ISSUES_SHOWN = 10;

const badRequest = (message: string, nextStep: string): MeshError =>
  new MeshError('bad_request', message, { nextStep });

/** The body of a call, checked against the table. */
export function readParams(verb: Verb, data: Uint8Array): Record<string, unknown> {
  if (data.length > JOB_LIMITS.callBytes)
    throw badRequest(`The call is over ${JOB_LIMITS.callBytes / 1024} KiB.`, 'Stage a large set of jobs in parts.');
  const body = data.length === 0 ? {} : parseJson(Buffer.from(data).toString());
  if (isDeeperThan(body, JOB_LIMITS.callDepth))
    throw badRequest(`The call is nested deeper than ${JOB_LIMITS.callDepth} levels.`, 'Send such data as text.');
  // zod would leave it out without a word, and a prune would then go ahead.
  if (calls[verb].access === 'change' && namesProto(body))
    throw badRequest('Nothing in a job can be named __proto__.', 'Choose another name.');
  const parsed = checkShape<Record<string, unknown>>(calls[verb].params, body);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues
    .slice(0, ISSUES_SHOWN)
    .map((issue) => `${issue.path.join('.').slice(0, 200) || 'The body'}: ${issueWords(issue)}`);
  throw badRequest(faults.join('\n'), 'The body of a call is its params, as a JSON object.');
}

function namesProto(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.hasOwn(value, '__proto__') || Object.values(value).some(namesProto);
}
