import * as z from 'zod';
import { summand } from './fields.ts';
import { JOB_LIMITS, jobSchema, originSchema } from './job.ts';
import { FAILURES, REASON_CHARS_MAX, tokensSchema } from './run.ts';
import { teamOrderSchema, teamReportSchema } from './team-session.ts';

export const WORKER_BEAT_EVERY_MS = 2000;

/** In a beat, it stands for the id of a halt of that host alone. */
export const LOCAL_HALT_ID = 'local';

/** What a worker publishes on `mesh.worker.<name>`: every two seconds, on `mesh.muster`, and after each `check-in`. */
export const workerBeatSchema = z.object({
  version: z.string().max(64),
  concurrency: z.number(),
  /** The token of every claim that it is making, or is running, or whose result is not stored yet. */
  tokens: z.array(z.string().max(64)).max(2000),
  /** How many runs have processes now. */
  running: z.number(),
  /** The agents whose programs it can find. */
  agents: z.array(z.string().max(64)).max(20),
  /** The names of the targets in its config. */
  targets: z.array(z.string().max(64)).max(200),
  /** The id of the halt that it is obeying, if any. */
  halt: z.string().max(64).optional(),
  /** It could record no start, so it gets only the runs that no other worker can take. */
  is_disk_full: z.boolean().optional(),
  /** On its last beat. */
  leaving: z.boolean().optional(),
});
export type WorkerBeat = z.infer<typeof workerBeatSchema>;

export { leaderBeatSchema, type LeaderBeat } from '@agent-cpr/protocol';

/** The answer to a claim: what to run. */
export const orderSchema = z.object({
  job: z.string(),
  run: z.string(),
  /** The run's place in its job's history. It goes back with the result. */
  number: z.number(),
  slot: z.string(),
  attempt: z.number(),
  spec: jobSchema,
  /** One entry for each job in `context_from`. Without output yet, the other fields are null. */
  context: z.array(z.object({ job: z.string(), ended_at: z.string().nullable(), text: z.string().nullable() })),
  team: teamOrderSchema.optional(),
});
export type Order = z.infer<typeof orderSchema>;

export const runResultSchema = z.object({
  job: z.string().max(64),
  run: z.string().max(100),
  number: z.int().min(0),
  token: z.string().max(64),
  /** `lost`: the worker was restarted, and has made sure that nothing of the run still lives. */
  outcome: z.enum(['ok', 'failed', 'timeout', 'cancelled', 'lost']),
  /** With `lost`: it ran before the store went back. That is no failure of the job, and it is not retried. */
  ran_before: z.boolean().optional(),
  failure: z.enum(FAILURES).optional(),
  reason: z.string().max(REASON_CHARS_MAX).optional(),
  /** Absent when nothing was started. */
  started_at: z.iso.datetime().optional(),
  ended_at: z.iso.datetime(),
  exit_code: z.int().optional(),
  /** Null when a model was called and its cost is not known. */
  cost_usd: summand.min(0).nullable(),
  tokens: tokensSchema.optional(),
  /** Redacted and capped. What is delivered; for a failed run, what it printed. */
  output: z.string().max(JOB_LIMITS.outputBytes + 1000),
  /** Nothing is to be delivered, though there may be output. */
  quiet: z.boolean(),
  /** What the target `all` means on this worker. */
  all: z.array(z.string().max(200)).max(JOB_LIMITS.deliveries).optional(),
  /** For a team's run. The orchestrator words the report of it, so `output` may be empty. */
  team: teamReportSchema.optional(),
});
export type RunResult = z.infer<typeof runResultSchema>;

/** One delivery for a worker to attempt, once. The orchestrator retries. */
export const parcelSchema = z.object({
  /** The same for every attempt. */
  id: z.string(),
  job: z.string(),
  run: z.string(),
  slot: z.string(),
  /** `local`, `origin`, a name in the worker's config, or a Hermes target such as telegram:42. */
  target: z.string(),
  origin: originSchema.optional(),
  hermes_home: z.string().optional(),
  /** `output` is the run's output as it is. `failure` is the notice of a failed run. */
  kind: z.enum(['output', 'failure']),
  /** Of a failure's notice. */
  title: z.string().optional(),
  text: z.string(),
  /** Of a team's report, which may carry an alert, and come long after its slot. */
  severity: z.enum(['warning', 'critical']).optional(),
  at: z.string().optional(),
  parts_accepted: z.number(),
});
export type Parcel = z.infer<typeof parcelSchema>;

export const tailRequestSchema = z.object({ run: z.string().max(100), offset: z.int().min(0) });
/** Redacted output from `offset`. `running` is false once the worker has no such run in progress. */
export const tailReplySchema = z.object({ text: z.string(), offset: z.number(), running: z.boolean() });
