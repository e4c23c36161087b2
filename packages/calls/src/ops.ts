import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { next, page, type CallDefinition } from './definition.ts';

export const OPS_LIMITS = {
  hosts: 2000,
  factsBytes: 512 * 1024,
  sources: 200,
  /** Of one source, in the store. Its agent's own host has them all. */
  findingsStored: 1000,
  acks: 5000,
  reportChars: 60_000,
} as const;

export const opsSubjects = {
  /** A host's facts, as one JSON object. The orchestrator stores them. */
  facts: (host: string): string => `mesh.facts.${host}`,
  gate: (gate: string, sender: string): string => `mesh.gate.${gate}.${sender}`,
} as const;

/** An ops identity whose name is this and then a host's may push that host's facts. */
export const FACTS_IDENTITY_PREFIX = 'facts-';

export const findingIdSchema = z.string().regex(/^[\w-]{1,80}$/);
export const SEVERITIES = ['critical', 'warning', 'info'] as const;

const opsFindingSchema = z.object({
  /** It follows from the rule and the subject, so it is the same at each run. */
  id: findingIdSchema,
  rule: z.string().max(64),
  subject: z.string().max(500),
  severity: z.enum(SEVERITIES),
  message: z.string().max(1000),
  source: nameSchema,
  /** The part of its source that it came from, such as a host. */
  scope: z.string().max(200).optional(),
  /** Against a baseline, where its source keeps one. */
  status: z.enum(['new', 'known']).optional(),
  /** For programs, such as the file and line to fix. No report shows it. */
  data: z.record(z.string().max(64), z.string().max(1000)).optional(),
  first_seen: z.string().max(40),
});
export type OpsFinding = z.infer<typeof opsFindingSchema>;

export const sourceResultSchema = z.object({
  source: nameSchema,
  agent: nameSchema,
  at: z.iso.datetime(),
  /** False when all or part of it failed. Its earlier findings are then still listed. */
  is_whole: z.boolean(),
  /** More than `findings` has, when those were cut. */
  total: z.number(),
  findings: z.array(opsFindingSchema),
});
export type SourceResult = z.infer<typeof sourceResultSchema>;

export const ackSchema = z.object({
  id: findingIdSchema,
  why: z.string().trim().min(1).max(500),
  by: z.string(),
  at: z.string(),
  until: z.string(),
});
export type Ack = z.infer<typeof ackSchema>;

export const opsCalls = {
  facts: {
    summary: "Give the hosts' latest facts, as they were pushed.",
    access: 'read',
    params: z.object({ host: nameSchema.optional(), ...page }),
    result: z.object({
      hosts: z.array(z.object({ host: z.string(), received_at: z.string(), facts: z.unknown() })),
      next,
    }),
  },
  findings: {
    summary: "Give each ops source's latest result.",
    access: 'read',
    params: z.object({ source: nameSchema.optional(), ...page }),
    result: z.object({ results: z.array(sourceResultSchema), next }),
  },
  acks: {
    summary: 'List the acknowledgements that are in force.',
    access: 'read',
    params: z.object(page),
    result: z.object({ acks: z.array(ackSchema), next }),
  },
  'put-findings': {
    summary: "Store a source's result. A source belongs to the first ops identity that does.",
    access: 'ops',
    params: sourceResultSchema.extend({ findings: z.array(opsFindingSchema).max(OPS_LIMITS.findingsStored) }),
    result: z.object({}),
  },
  ack: {
    summary: 'Set a finding aside for a time, with a reason. With for_ms 0, end that.',
    access: 'admin',
    params: ackSchema.pick({ id: true, why: true }).extend({
      for_ms: z
        .int()
        .min(0)
        .max(366 * 86_400_000),
    }),
    result: z.object({ ack: ackSchema, finding: opsFindingSchema.nullable() }),
  },
  'forget-ops': {
    summary: "Drop a retired host's facts, or a source's result.",
    access: 'admin',
    params: z.object({ host: nameSchema.optional(), source: nameSchema.optional() }),
    result: z.object({ was_there: z.boolean() }),
  },
} as const satisfies Record<string, CallDefinition>;
