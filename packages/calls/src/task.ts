import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { REASON_CHARS_MAX } from './run.ts';

export const TASK_LIMITS = {
  textChars: 50_000,
  parts: 32,
  /** Of one message or answer, as JSON. */
  messageBytes: 200 * 1024,
  /** Of a task with all its messages. */
  taskBytes: 800 * 1024,
  /** Of one long poll. */
  waitMs: 10_000,
  /** Open tasks from one sender to one receiver, and to one receiver in all. */
  openPerSender: 100,
  openPerReceiver: 1000,
  expiryMaxMs: 7 * 86_400_000,
} as const;

/** The names of A2A 0.3. */
export const TASK_STATES = [
  'submitted',
  'working',
  'input-required',
  'completed',
  'failed',
  'canceled',
  'rejected',
] as const;
export type TaskState = (typeof TASK_STATES)[number];

export function isFinal(state: TaskState): boolean {
  return state !== 'submitted' && state !== 'working' && state !== 'input-required';
}

/** Whether its sender has nothing more to wait for: it has ended, or it waits for the sender. */
export function isAtRest(state: TaskState): boolean {
  return state !== 'submitted' && state !== 'working';
}

export const INTENTS = ['action_request', 'review', 'consultation', 'notification', 'instruction'] as const;
export const EXPECTED_ACTIONS = ['reply', 'forward', 'acknowledge'] as const;

export const taskIdSchema = z.string().regex(/^[\w-]{1,64}$/);
const label = z.string().min(1).max(256);
const text = z.string().max(TASK_LIMITS.textChars);

/** Content other than plain text. Exactly one of `text`, `data`, `raw` (base64) and `url` is set. No URL is ever fetched. */
const partSchema = z.object({
  text: text.optional(),
  data: z.unknown().optional(),
  raw: z.string().optional(),
  url: z.string().max(2048).optional(),
  filename: label.optional(),
  media_type: label.optional(),
});
export type TaskPart = z.infer<typeof partSchema>;
const parts = z.array(partSchema).max(TASK_LIMITS.parts);

const artifactSchema = z.object({ name: label.optional(), parts });

const taskMessageSchema = z.object({
  id: label,
  role: z.enum(['user', 'agent']),
  text,
  parts: parts.optional(),
  at: z.string().max(40),
});

/** Whoever is not on the mesh is `http:NAME`, where NAME is a bridge's caller or a remote peer. */
export const partySchema = z.string().regex(/^(http:[^\p{Cc}]{1,200}|[\w-]{1,64})$/u);
export const outsider = (name: string): string => `http:${name}`;
export const isOutsider = (party: string): boolean => party.includes(':');

/** A message to an agent, and what became of it. */
export const taskSchema = z.object({
  task: taskIdSchema,
  from: partySchema,
  to: partySchema,
  /** Its thread. Two pairs of parties may use the same name, and are kept apart. */
  context: label,
  state: z.enum(TASK_STATES),
  /** Grows with each change. */
  version: z.number(),
  /** `answer`: a late answer on its way to the agent that asked. `record`: it took place elsewhere, and is only kept. */
  kind: z.enum(['message', 'answer', 'record']),
  intent: z.enum([...INTENTS, 'unknown']),
  expected_action: z.enum(EXPECTED_ACTIONS),
  reply_to_task_id: label.optional(),
  /** How many peer turns led to it, one causing the next. */
  hops: z.number(),
  /** The oldest first. The last with role `user` is the one to answer. */
  messages: z.array(taskMessageSchema),
  /** The agent's latest words, which are also the last message. */
  answer: text.nullable(),
  artifacts: z.array(artifactSchema).max(TASK_LIMITS.parts).optional(),
  /** Why it failed, or was rejected or canceled. */
  reason: z.string().max(REASON_CHARS_MAX).nullable(),
  /** What screening noticed, on the way in or out. */
  flags: z.array(z.string().max(64)).max(32).optional(),
  /** Kept for the door that it came through, such as a caller's own id for it. */
  labels: z.record(z.string().max(64), z.string().max(512)).optional(),
  created_at: z.string().max(40),
  updated_at: z.string().max(40),
  /** When it fails, if it is still waiting for its receiver or for input. */
  expires_at: z.string().max(40),
});
export type Task = z.infer<typeof taskSchema>;

export const taskDraftSchema = z.object({
  to: nameSchema,
  id: label.describe('Of this message. A resend with the same id gives the same task, and no second turn.'),
  text,
  parts: parts.optional(),
  intent: taskSchema.shape.intent.default('consultation'),
  expected_action: taskSchema.shape.expected_action.default('reply'),
  reply_to_task_id: label.optional(),
  context: label.optional(),
  task: taskIdSchema.optional().describe('Goes on with this task, which must be waiting for input.'),
  labels: taskSchema.shape.labels,
  expires_in_ms: z.int().min(1).max(TASK_LIMITS.expiryMaxMs).optional(),
});

/** How a turn ended. `not_started` puts the task back at the head of the queue. */
export const turnResultSchema = z.object({
  task: taskIdSchema,
  token: z.string().max(64),
  state: z.enum(['completed', 'input-required', 'failed', 'rejected', 'canceled', 'not_started']),
  answer: text.optional(),
  artifacts: taskSchema.shape.artifacts,
  reason: z.string().max(REASON_CHARS_MAX).optional(),
  flags: taskSchema.shape.flags,
  labels: taskSchema.shape.labels,
});
export type TurnResult = z.infer<typeof turnResultSchema>;

export const BRIDGE_BEAT_EVERY_MS = 2000;

/** What a bridge says of itself. */
export const bridgeBeatSchema = z.object({
  /** The claim that it is making or working on, or whose result is not stored yet. */
  token: z.string().max(64).nullable(),
  backend: z.string().max(64),
  /** Why it takes no messages just now. */
  problem: z.string().max(REASON_CHARS_MAX).optional(),
  /** What is amiss without stopping them. */
  warning: z.string().max(REASON_CHARS_MAX).optional(),
  url: z.string().max(2048).optional(),
  description: z.string().max(1000).optional(),
  skills: z
    .array(z.object({ name: z.string().max(200), description: z.string().max(1000) }))
    .max(50)
    .optional(),
});
export type BridgeBeat = z.infer<typeof bridgeBeatSchema>;

export const meshPeerSchema = bridgeBeatSchema
  .omit({ token: true })
  .partial()
  .extend({
    name: z.string(),
    /** `unseen`: it is a member whose bridge has never run. */
    state: z.enum(['up', 'down', 'unseen']),
    seen_at: z.string().nullable(),
    /** Its tasks that have not ended. */
    pending: z.number(),
  });
export type MeshPeer = z.infer<typeof meshPeerSchema>;
