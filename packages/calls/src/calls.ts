import { eventSchema, nameSchema, type ErrorBody } from '@agent-cpr/protocol';
import * as z from 'zod';
import { JOB_LIMITS, jobsSchema } from './job.ts';
import { opsCalls } from './ops.ts';
import { REASON_CHARS_MAX, runSchema } from './run.ts';
import { taskCalls } from './task-calls.ts';
import { teamCalls } from './team-calls.ts';
import {
  cronStatusSchema,
  haltSchema,
  jobChangeSchema,
  jobDetailSchema,
  jobSummarySchema,
  spendHistorySchema,
} from './views.ts';
import { orderSchema, parcelSchema, runResultSchema } from './worker.ts';

export interface CallDefinition {
  summary: string;
  /**
   * Who may make it. The server lets each role publish only the verbs of its kinds, and the orchestrator
   * also checks `change` against `allow`, and `admin` against a grant of `jobs`.
   */
  access: 'read' | 'change' | 'admin' | 'work' | 'send' | 'mail' | 'bridge' | 'ops';
  params: z.ZodObject;
  result: z.ZodType;
}

const job = nameSchema.describe("The job's name.");
const runId = z.string().max(100);
const token = z.string().min(1).max(64);
/** Pass `next` as `after` until it is null. */
const page = { after: z.string().max(200).optional() };
const next = z.string().nullable();
const storedRecord = z.object({ subject: z.string().max(255), data: z.string() });

/** Every call to the orchestrator, on `mesh.call.<verb>.<sender>`. The body is the params. */
export const calls = {
  apply: {
    summary: 'Add or replace jobs: all of them, or none.',
    access: 'change',
    params: z.object({
      jobs: jobsSchema,
      staged: z.array(z.string().max(64)).max(100).optional().describe('More jobs, from stage.'),
      only_new: z.boolean().optional().describe('Refuse to change a job that exists.'),
      prune: z.boolean().optional().describe('Remove the jobs that are not given.'),
      dry_run: z.boolean().optional(),
    }),
    result: z.object({
      /** The first 200. */
      changes: z.array(jobChangeSchema),
      counts: z.object({ added: z.number(), changed: z.number(), removed: z.number(), unchanged: z.number() }),
      warnings: z.array(z.string()),
    }),
  },
  stage: {
    summary: 'Put aside part of a large set of jobs for ten minutes, for apply.',
    access: 'change',
    params: z.object({ jobs: jobsSchema }),
    result: z.object({ staged: z.string() }),
  },
  remove: {
    summary: 'Remove a job, and stop its runs.',
    access: 'change',
    params: z.object({ job }),
    result: z.object({ job: z.string() }),
  },
  pause: {
    summary: 'Start no more slots of a job.',
    access: 'change',
    params: z.object({ job }),
    result: jobSummarySchema,
  },
  resume: {
    summary: 'Let a paused job go on from now.',
    access: 'change',
    params: z.object({ job }),
    result: jobSummarySchema,
  },
  run: {
    summary: 'Start a job now.',
    access: 'change',
    params: z.object({ job, id: token.optional().describe('A retry with the same id starts nothing more.') }),
    result: runSchema,
  },
  cancel: {
    summary: "Stop a job's runs, or one of them.",
    access: 'change',
    params: z.object({ job, run: runId.optional() }),
    result: z.object({ runs: z.array(runSchema) }),
  },
  list: {
    summary: 'List the jobs, with their next and last runs.',
    access: 'read',
    params: z.object(page),
    result: z.object({ jobs: z.array(jobSummarySchema), next }),
  },
  'job-changes': {
    summary:
      'List the jobs that have changed since a cursor; without one, all. Ask again at once while has_more is true.',
    access: 'read',
    params: z.object({ cursor: z.string().max(200).optional() }),
    /** With `is_fresh` the list starts over, and the jobs known so far are to be forgotten. */
    result: z.object({
      jobs: z.array(jobSummarySchema),
      cursor: z.string(),
      is_fresh: z.boolean(),
      has_more: z.boolean(),
    }),
  },
  spend: {
    summary: 'Give the spend of each of the last days.',
    access: 'read',
    params: z.object({}),
    result: spendHistorySchema,
  },
  export: {
    summary: 'Give the jobs as they were applied.',
    access: 'read',
    params: z.object(page),
    result: z.object({ jobs: jobsSchema, next }),
  },
  show: { summary: 'Show one job.', access: 'read', params: z.object({ job }), result: jobDetailSchema },
  runs: {
    summary: "List a job's runs, the newest first.",
    access: 'read',
    params: z.object({
      job,
      run: runId.optional().describe('Only this one.'),
      limit: z.int().min(1).max(JOB_LIMITS.runsKept).default(20),
      after: runId.optional().describe('Only those older than this run.'),
    }),
    result: z.object({
      runs: z.array(runSchema),
      next: z.string().optional().describe('Not all fitted in one reply: pass this as `after`.'),
    }),
  },
  output: {
    summary: "Give a run's output; by default that of the latest run that started.",
    access: 'read',
    params: z.object({ job, run: runId.optional() }),
    /** Null while it runs, or when the output is no longer kept. */
    result: z.object({ run: runSchema, output: z.string().nullable() }),
  },
  status: {
    summary: 'Say whether jobs will fire and, if not, why.',
    access: 'read',
    params: z.object({}),
    result: cronStatusSchema,
  },
  events: {
    summary: "Give the mesh's latest events, the oldest first.",
    access: 'read',
    params: z.object({
      limit: z.int().min(1).max(300).default(50),
      before: z.int().min(1).optional().describe('The `next` of a later page.'),
    }),
    result: z.object({ events: z.array(eventSchema), next: z.number().optional() }),
  },
  halt: {
    summary: 'Stop every run on every host, and start none until resume.',
    access: 'admin',
    params: z.object({ reason: z.string().max(200).optional() }),
    result: z.object({ halt: haltSchema, confirmed: z.array(z.string()), unconfirmed: z.array(z.string()) }),
  },
  unhalt: {
    summary: 'End a halt.',
    access: 'admin',
    params: z.object({}),
    result: z.object({ was_halted: z.boolean() }),
  },
  backup: {
    summary: 'Give a page of everything that is stored.',
    access: 'admin',
    params: z.object(page),
    result: z.object({ records: z.array(storedRecord), next }),
  },
  restore: {
    summary: 'Write pages of a backup, in order, to a store that has no jobs. They take effect with the last page.',
    access: 'admin',
    params: z.object({
      id: token.describe('The same for each page, and for a second try.'),
      records: z.array(storedRecord),
      last: z.boolean(),
    }),
    result: z.object({ written: z.number() }),
  },
  claim: {
    summary: 'Take the run of this job that is ready, if there is one. The same token gets the same run.',
    access: 'work',
    params: z.object({ job, token }),
    result: z.object({ order: orderSchema.nullable() }),
  },
  finish: {
    summary: "Store a run's result. It is safe to repeat. Any answer means that the worker may forget it.",
    access: 'work',
    params: runResultSchema,
    result: z.object({ stored: z.boolean() }),
  },
  'check-in': {
    summary: 'Ask which of these runs must stop, and whether the mesh is halted.',
    access: 'work',
    params: z.object({ runs: z.array(z.object({ job, token })).max(2000) }),
    result: z.object({
      stop: z.array(z.object({ token: z.string(), reason: z.string() })),
      halt: haltSchema.nullable(),
    }),
  },
  'take-parcel': {
    summary:
      "Take the next of this job's deliveries that is due. It is offered again unless reported within five minutes.",
    access: 'work',
    params: z.object({ job }),
    result: z.object({ parcel: parcelSchema.nullable() }),
  },
  'report-parcel': {
    summary: 'Say how an attempt to deliver went.',
    access: 'work',
    params: z.object({
      job,
      run: runId,
      target: z.string().max(200),
      outcome: z.enum(['delivered', 'retry', 'failed']),
      reason: z.string().max(REASON_CHARS_MAX).optional(),
      retry_after_ms: z.number().min(0).optional(),
      parts_accepted: z.int().min(0).optional(),
    }),
    result: z.object({}),
  },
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
