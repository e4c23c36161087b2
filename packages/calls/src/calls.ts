import type { ErrorBody } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { adminCalls } from './admin-calls.ts';
import { changeCalls } from './change-calls.ts';
import type { CallDefinition } from './definition.ts';
import { opsCalls } from './ops.ts';
import { readCalls } from './read-calls.ts';
import { taskCalls } from './task-calls.ts';
import { teamCalls } from './team-calls.ts';
import { workerCalls } from './worker-calls.ts';

/** Every call to the orchestrator, on `mesh.call.<verb>.<sender>`. The body is the params. */
export const calls = {
  ...changeCalls,
  ...readCalls,
  ...adminCalls,
  ...workerCalls,
  ...teamCalls,
  ...taskCalls,
  ...opsCalls,
} as const satisfies Record<string, CallDefinition>;

export type Verb = keyof typeof calls;
export type CallInput<Name extends Verb> = z.input<(typeof calls)[Name]['params']>;
export type CallParams<Name extends Verb> = z.output<(typeof calls)[Name]['params']>;
export type CallResult<Name extends Verb> = z.output<(typeof calls)[Name]['result']>;

/** `busy` means that the store cannot be reached just now, and that the call may or may not have taken effect. */
export type CallReply<Name extends Verb = Verb> =
  { ok: true; result: CallResult<Name> } | { ok: false; error: ErrorBody };

export const VERBS = Object.keys(calls) as Verb[];

export function isVerb(name: string): name is Verb {
  return Object.hasOwn(calls, name);
}
