import * as z from 'zod';
import { job, runId, token, type CallDefinition } from './definition.ts';
import { REASON_CHARS_MAX } from './run.ts';
import { haltSchema } from './views.ts';
import { orderSchema, parcelSchema, runResultSchema } from './worker.ts';

/** The calls by which a worker takes runs and deliveries, and reports on them. */
export const workerCalls = {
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
    summary: "Take the next of this job's deliveries that is due. It is offered again unless reported in time.",
    access: 'work',
    params: z.object({
      job,
      hold_ms: z.int().min(1000).max(300_000).optional().describe('That time. Five minutes by default.'),
    }),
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
} as const satisfies Record<string, CallDefinition>;
