import { ackSchema, haltSchema, jobSchema, jobsSchema, sourceResultSchema, workerBeatSchema } from '@agent-cpr/calls';
import * as z from 'zod';
import { jobStateSchema } from '../rules/state.ts';
import { removalsSchema } from './removals.ts';

const storedJobSchema = z.object({
  spec: jobSchema,
  owner: z.string(),
  updatedMs: z.number(),
  updatedBy: z.string(),
  /** What intervals count from. */
  anchorMs: z.number(),
  /** No slot up to this time is due: it was added, rescheduled or resumed then. */
  activeFromMs: z.number(),
});
export type StoredJob = z.infer<typeof storedJobSchema>;

/** Every kind of record in the state stream. A key is `KIND.NAME`. */
export const KINDS = {
  /** Names the segments that hold the jobs. Changing it is what applies a change. */
  catalog: z.object({ segments: z.array(z.string()) }),
  segment: z.object({ jobs: z.record(z.string(), storedJobSchema) }),
  staged: z.object({ sender: z.string(), jobs: jobsSchema }),
  job: jobStateSchema,
  halt: z.object({ halt: haltSchema.nullable() }),
  lease: z.object({
    holder: z
      .object({
        host: z.string(),
        bootId: z.string(),
        /** Processes of one boot with the same view see each other. */
        view: z.string().optional(),
        pid: z.number(),
        startTicks: z.number(),
      })
      .nullable(),
    leaseMs: z.number(),
    renewedMs: z.number(),
  }),
  worker: workerBeatSchema.pick({ agents: true, targets: true }).extend({ seenMs: z.number() }),
  /** The worker that keeps an a2a project. Null once it is given up. */
  bus: z.object({ worker: z.string().nullable() }),
  /** An agent that takes messages. Without `seenMs`, its bridge has never run. */
  bridge: z.object({ seenMs: z.number().optional() }),
  /** No task before this place in the mail stream needs attention, provided that the stream has reached `asOf`. */
  mail: z.object({ created: z.string(), seq: z.number(), asOf: z.number().optional() }),
  /** `kept` is null for one that was forgotten. */
  facts: z.object({ kept: z.object({ host: z.string(), received_at: z.string(), facts: z.unknown() }).nullable() }),
  source: z.object({ owner: z.string().optional(), kept: sourceResultSchema.nullable() }),
  ack: ackSchema,
  restore: z.object({ id: z.string(), catalog: z.string().optional(), isDone: z.boolean() }),
  removals: removalsSchema,
};

export type Kind = keyof typeof KINDS;
export type RecordOf<K extends Kind> = z.infer<(typeof KINDS)[K]>;
