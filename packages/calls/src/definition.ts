import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';

export interface CallDefinition {
  summary: string;
  /**
   * Who may make it. The server lets each role publish only the verbs of its kinds, and the orchestrator
   * also checks `change` against `allow`, and `admin` against a grant of `jobs`.
   */
  access: 'read' | 'change' | 'admin' | 'work' | 'send' | 'mail' | 'bridge' | 'ops';
  params: z.ZodObject;
  result: z.ZodType;
}

// The params and results that several calls have.

export const job = nameSchema.describe("The job's name.");
export const runId = z.string().max(100);
export const token = z.string().min(1).max(64);
/** Pass `next` as `after` until it is null. */
export const page = { after: z.string().max(200).optional() };
export const next = z.string().nullable();
