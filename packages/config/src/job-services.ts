import * as z from 'zod';
import { duration, list, login, section, text, wholeNumber } from './fields.ts';

export const orchestratorSchema = section({
  ...login,
  lease: duration(1000).default(10_000),
  /** How long a worker may be silent before its runs count as lost. */
  lost_after: duration(3000).default(60_000),
  replicas: wholeNumber(1, 5).optional(),
});

export const workerSchema = section({
  concurrency: wholeNumber(1, 1000).default(8),
  /** Variables of the worker's own, or of the .env beside the config, that runs may have. */
  pass_env: list(text).default([]),
});

export const budgetSchema = section({
  usd_per_day: z
    .string('must be an amount in dollars')
    .regex(/^\$?\d+(\.\d+)?$/, 'must be an amount in dollars, such as 5 or 0.50')
    .transform((typed) => Number(typed.replace('$', '')))
    .optional(),
});

export type OrchestratorSettings = z.output<typeof orchestratorSchema>;
export type WorkerSettings = z.output<typeof workerSchema>;
