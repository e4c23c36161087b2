import { eventSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { job, next, page, runId, type CallDefinition } from './definition.ts';
import { JOB_LIMITS, jobsSchema } from './job.ts';
import { runSchema } from './run.ts';
import { cronStatusSchema, jobDetailSchema, jobSummarySchema, spendHistorySchema } from './views.ts';

/** The calls that show jobs, their runs and the mesh. */
export const readCalls = {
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
} as const satisfies Record<string, CallDefinition>;
