import { findingSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { jobSchema } from './job.ts';
import { runSchema } from './run.ts';

export const jobSummarySchema = z.object({
  name: z.string(),
  /** `done`: its schedule or its repeat count has run out. `backing_off`: it keeps failing. */
  state: z.enum(['scheduled', 'running', 'paused', 'backing_off', 'done']),
  schedule: z.string().nullable(),
  timezone: z.string().nullable(),
  after: z.array(z.string()),
  host: z.string().nullable(),
  owner: z.string(),
  next_at: z.string().nullable(),
  /** The run that ended last. `delivery` is the worst status among its targets. */
  last: z
    .object({ run: z.string(), slot: z.string(), outcome: runSchema.shape.outcome, delivery: z.string().nullable() })
    .nullable(),
  /** Up to eight runs that have ended, the oldest first, and then those that wait or run. */
  recent: z
    .array(
      runSchema
        .pick({ run: true, slot: true, outcome: true, started_at: true, ended_at: true })
        .extend({ delivery: z.string().nullable() }),
    )
    .optional(),
  last_ok_at: z.string().nullable().optional(),
});
export type JobSummary = z.infer<typeof jobSummarySchema>;

const spendSchema = z.object({
  /** In UTC. */
  day: z.string(),
  usd: z.number(),
  /** Runs that called a model and reported no cost. */
  unknown_runs: z.number(),
  limit_usd: z.number().nullable(),
});

export const jobDetailSchema = jobSummarySchema.extend({
  spec: jobSchema,
  in_words: z.string(),
  next_times: z.array(z.string()),
  updated_at: z.string(),
  updated_by: z.string(),
  spend: spendSchema,
  findings: z.array(findingSchema),
});

export const jobChangeSchema = z.object({
  name: z.string(),
  change: z.enum(['added', 'changed', 'removed']),
  /** The keys that differ. A missing side means that the key was absent. */
  fields: z.array(z.object({ key: z.string(), before: z.unknown().optional(), after: z.unknown().optional() })),
  in_words: z.string().optional(),
  next_times: z.array(z.string()).optional(),
});
export type JobChange = z.infer<typeof jobChangeSchema>;

export const haltSchema = z.object({ id: z.string(), by: z.string(), at: z.string(), reason: z.string().optional() });
export type Halt = z.infer<typeof haltSchema>;

export const haltReason = ({ by }: Halt): string => `The mesh was halted by ${by}.`;

export const cronStatusSchema = z.object({
  /** False when any finding is critical. */
  will_fire: z.boolean(),
  leader: z.object({ host: z.string(), pid: z.number(), last_round_at: z.string() }).nullable(),
  replicas: z.number(),
  halt: haltSchema.nullable(),
  jobs: z.object({ total: z.number(), paused: z.number(), running: z.number(), pending: z.number() }),
  workers: z.array(
    z.object({
      name: z.string(),
      live: z.boolean(),
      running: z.number(),
      concurrency: z.number(),
      agents: z.array(z.string()),
    }),
  ),
  spend: spendSchema,
  findings: z.array(findingSchema),
});

export const spendHistorySchema = z.object({
  /** The last 14 days in UTC, the oldest first. */
  days: z.array(spendSchema.omit({ limit_usd: true })),
  limit_usd: z.number().nullable(),
  /** The 50 that have spent most today. */
  jobs: z.array(z.object({ job: z.string(), usd: z.number(), limit_usd: z.number().nullable() })),
});
