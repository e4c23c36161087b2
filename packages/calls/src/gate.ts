import { nameSchema, type ErrorBody } from '@agent-cpr/protocol';
import * as z from 'zod';

const title = z.string().trim().min(1).max(200);

/** A request on `opsSubjects.gate`. Each is safe to repeat. */
export const gateRequestSchema = z.discriminatedUnion('op', [
  /** Keeps the rolling issue of this name. A clean report closes it, and opens none. */
  z.object({ op: z.literal('report'), name: nameSchema, title, body: z.string(), is_clean: z.boolean() }),
  /** Opens or updates the pull request for this file. `path` is a file name, under the folder that the gate allows. */
  z.object({ op: z.literal('post'), path: z.string().max(200), title, content: z.string() }),
  /** Adds a branch that a repo, as OWNER/NAME, lacks. */
  z.object({ op: z.literal('branch'), repo: z.string().max(200), branch: z.string().max(200) }),
  z.object({ op: z.literal('status') }),
]);
export type GateRequest = z.infer<typeof gateRequestSchema>;

export interface GateResult {
  /** `queued`: it passed the checks, and is kept on the gate's disk until the forge answers. */
  outcome: 'created' | 'updated' | 'closed' | 'reopened' | 'unchanged' | 'queued' | 'ready';
  /** The or pull request's address, or the file that stands for it. */
  where?: string;
  number?: number;
  detail?: string;
}

export type GateReply = { ok: true; result: GateResult } | { ok: false; error: ErrorBody };
