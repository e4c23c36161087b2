import * as z from 'zod';

export const OUTCOMES = [
  'pending',
  'running',
  'ok',
  'failed',
  'timeout',
  'cancelled',
  'skipped',
  'missed',
  'lost',
] as const;
export type RunOutcome = (typeof OUTCOMES)[number];

/** `setup` is whatever kept it from starting: a missing program, skill, folder or user. */
export const FAILURES = ['auth', 'rate_limit', 'timeout', 'crash', 'setup', 'script'] as const;
export type Failure = (typeof FAILURES)[number];

export const REASON_CHARS_MAX = 1000;

export const tokensSchema = z.object({ input: z.number().min(0), output: z.number().min(0) });

const deliverySchema = z.object({
  target: z.string(),
  status: z.enum(['pending', 'delivered', 'failed']),
  attempts: z.number(),
  reason: z.string().optional(),
});

/** A run as callers see it. */
export const runSchema = z.object({
  run: z.string(),
  job: z.string(),
  slot: z.string(),
  /** For a range of missed slots: the last one, and how many there were at least. */
  until: z.string().optional(),
  slots: z.number().optional(),
  /** Who started it by hand. */
  by: z.string().optional(),
  outcome: z.enum(OUTCOMES),
  reason: z.string().nullable(),
  failure: z.enum(FAILURES).nullable(),
  worker: z.string().nullable(),
  attempts: z.number(),
  started_at: z.string().nullable(),
  ended_at: z.string().nullable(),
  exit_code: z.number().nullable(),
  /** Null when it is not known. A run that called no model cost 0. */
  cost_usd: z.number().nullable(),
  tokens: tokensSchema.nullable(),
  /** It had nothing to say, so nothing was delivered. */
  quiet: z.boolean(),
  delivery: z.array(deliverySchema),
});
export type RunView = z.infer<typeof runSchema>;
