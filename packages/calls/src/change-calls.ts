import * as z from 'zod';
import { job, runId, token, type CallDefinition } from './definition.ts';
import { jobsSchema } from './job.ts';
import { runSchema } from './run.ts';
import { jobChangeSchema, jobSummarySchema } from './views.ts';

/** The calls that change jobs, and start or stop their runs. */
export const changeCalls = {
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
    summary: 'Let a paused job go on from now, or from a slot that another scheduler has left to it.',
    access: 'change',
    params: z.object({
      job,
      due: z.iso
        .datetime({ offset: true })
        .optional()
        .describe('Its first slot, which may have passed. An interval and `repeat` count from there.'),
    }),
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
} as const satisfies Record<string, CallDefinition>;
