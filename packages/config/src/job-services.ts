import * as z from 'zod';
import { deferred, duration, list, login, section, text, wholeNumber, yesOrNo } from './fields.ts';

export const ORCHESTRATOR_DEFAULTS = { lease: 10_000, lost_after: 60_000 };
export const WORKER_DEFAULTS = { concurrency: 8, pass_env: [] };

export const orchestratorSchema = deferred(() =>
  section({
    ...login,
    lease: duration(1000).default(ORCHESTRATOR_DEFAULTS.lease),
    /** How long a worker may be silent before its runs count as lost. */
    lost_after: duration(3000).default(ORCHESTRATOR_DEFAULTS.lost_after),
    replicas: wholeNumber(1, 5).optional(),
    /** Whether something starts this host's server again when it is ended. By default, whether its unit is ours. */
    restart_server: yesOrNo.optional(),
  }),
);

export const workerSchema = deferred(() =>
  section({
    concurrency: wholeNumber(1, 1000).default(WORKER_DEFAULTS.concurrency),
    /** Variables of the worker's own, or of the .env beside the config, that runs may have. */
    pass_env: list(text).default(WORKER_DEFAULTS.pass_env),
  }),
);

export const budgetSchema = deferred(() =>
  section({
    usd_per_day: z
      .string('must be an amount in dollars')
      .regex(/^\$?\d+(\.\d+)?$/, 'must be an amount in dollars, such as 5 or 0.50')
      .transform((typed) => Number(typed.replace('$', '')))
      .optional(),
  }),
);

export type OrchestratorSettings = z.output<typeof orchestratorSchema>;
export type WorkerSettings = z.output<typeof workerSchema>;
