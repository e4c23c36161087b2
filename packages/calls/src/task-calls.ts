import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { token, type CallDefinition } from './definition.ts';
import {
  bridgeBeatSchema,
  meshPeerSchema,
  partySchema,
  TASK_LIMITS,
  TASK_STATES,
  taskDraftSchema,
  taskIdSchema,
  taskSchema,
  turnResultSchema,
} from './task.ts';

const caller = nameSchema
  .optional()
  .describe("For a bridge: act as this caller of its HTTP endpoint, and see only that one's tasks.");
const wait_ms = z.int().min(0).max(TASK_LIMITS.waitMs).default(0);
const will_confirm = z
  .boolean()
  .optional()
  .describe('The answer counts as taken only at a later get-task without this. Until then the result has is_owed.');
const awaitedTask = taskSchema.extend({ is_owed: z.boolean().optional() });

/** A task is seen by its two parties and by whoever has the grant `jobs`. To others it is `not_found`. */
export const taskCalls = {
  'send-task': {
    summary: 'Store a message for an agent, and wait up to wait_ms for its answer. It is safe to repeat.',
    access: 'send',
    params: taskDraftSchema.extend({ caller, wait_ms, will_confirm }),
    result: awaitedTask,
  },
  'get-task': {
    summary: 'Give a task, after up to wait_ms: once it is at rest or, with after_version, once it has changed.',
    access: 'mail',
    params: z.object({ task: taskIdSchema, caller, wait_ms, will_confirm, after_version: z.number().optional() }),
    result: awaitedTask,
  },
  'cancel-task': {
    summary: 'End a task as canceled, and stop its turn. One that has ended is given as it is.',
    access: 'mail',
    params: z.object({ task: taskIdSchema, caller }),
    result: taskSchema,
  },
  'list-tasks': {
    summary: 'List tasks, the latest changed first.',
    access: 'mail',
    params: z.object({
      caller,
      party: partySchema.optional().describe('Only those from or to this one.'),
      context: z.string().max(256).optional(),
      state: z.enum(TASK_STATES).optional(),
      since: z.iso.datetime().optional().describe('Only those changed at or after this time.'),
      limit: z.int().min(1).max(200).default(50),
      after: z.string().max(200).optional().describe('The `next` of the page before.'),
    }),
    result: z.object({ tasks: z.array(taskSchema), total: z.number(), next: z.string().nullable() }),
  },
  'list-conversations': {
    summary: 'List the pairs that have exchanged messages, the latest first.',
    access: 'mail',
    params: z.object({}),
    result: z.object({
      conversations: z.array(
        z.object({ parties: z.array(z.string()), tasks: z.number(), pending: z.number(), last_at: z.string() }),
      ),
    }),
  },
  'record-tasks': {
    summary: "Keep ended exchanges of the sender's that took place elsewhere. An id that is kept already is replaced.",
    access: 'mail',
    params: z.object({
      tasks: z
        .array(
          taskSchema
            .omit({ task: true, kind: true, version: true, hops: true, expires_at: true })
            .extend({ id: z.string().min(1).max(512) }),
        )
        .max(100),
    }),
    result: z.object({ added: z.number(), known: z.number() }),
  },
  peers: {
    summary: 'List the agents that can be sent messages.',
    access: 'mail',
    params: z.object({}),
    result: z.object({ peers: z.array(meshPeerSchema) }),
  },
  'claim-task': {
    summary:
      "Take the sender's oldest message. The same token gets the same task; another fails the one in hand, as unknown.",
    access: 'bridge',
    params: z.object({
      token: token.describe(
        "In the form STARTED_MS.COUNT, an earlier token than that in hand gets nothing, and the same process's later one puts that task back.",
      ),
    }),
    result: z.object({ task: taskSchema.nullable() }),
  },
  'finish-task': {
    summary: 'Store how a turn ended. It is safe to repeat. Any answer means that the bridge may forget it.',
    access: 'bridge',
    params: turnResultSchema,
    result: z.object({ stored: z.boolean(), waiting: z.number() }),
  },
  'bridge-beat': {
    summary: 'Vouch for a turn, every two seconds and on each hint, and learn whether it must stop.',
    access: 'bridge',
    params: bridgeBeatSchema,
    result: z.object({ stop: z.string().nullable(), is_halted: z.boolean(), waiting: z.number() }),
  },
} as const satisfies Record<string, CallDefinition>;
