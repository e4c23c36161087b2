import { checkShape, MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { BUS_LIMITS } from './limits.ts';
import { AGENT_STATES, HEARTBEAT_STATES, TASK_STATES } from './rows.ts';
import type { BusOp, BusParams } from './wire.ts';

type Schemas = { [Name in BusOp]: z.ZodType<BusParams<Name>> };

const text = (charsMax: number): z.ZodString =>
  z
    .string('must be text')
    .refine(
      (value) => value.length <= charsMax || Array.from(value).length <= charsMax,
      `is too long (at most ${charsMax} characters)`,
    );
const label = (charsMax: number): z.ZodType<string> =>
  z.string('must be text').trim().min(1, 'must not be empty').pipe(text(charsMax));
const whole = (min: number): z.ZodInt => z.int('must be a whole number').min(min, `must be at least ${min}`);
const oneOf = (values: readonly string[]): z.ZodType<string> => z.enum(values, `must be one of ${values.join(', ')}`);

function buildSchemas(): Schemas {
  const agent = label(BUS_LIMITS.idChars);
  const thread = label(BUS_LIMITS.threadChars);
  const taskText = text(BUS_LIMITS.taskTextChars).optional();
  const [id, reader, flag] = [whole(1), z.string().min(1).max(64), z.boolean().optional()];
  const priority = whole(1).max(4, 'must be 1 to 4').optional();
  const waiting = { as: agent, since: z.number().optional(), wait_ms: z.number().min(0).optional() };
  const paged = z.object({ cursor: z.object({ after: whole(0), taken: whole(0) }).optional() });
  return {
    init: z.object({}),
    project: z.object({}),
    clear: z.object({ yes: flag }),
    register: z.object({
      id: agent,
      role: text(BUS_LIMITS.roleChars).optional(),
      prompt: text(BUS_LIMITS.bodyChars).optional(),
      cli: text(BUS_LIMITS.cliChars).optional(),
      pid: id.optional(),
      upsert: flag,
    }),
    unregister: z.object({ id: agent }),
    list: paged,
    status: z.object({ as: agent, status: oneOf(AGENT_STATES) }),
    heartbeat: z.object({ as: agent, status: oneOf(HEARTBEAT_STATES).optional() }),
    'heartbeat-check': z.object({ grace: z.number().positive('must be above 0').optional() }),
    send: z.object({
      from: agent,
      to: agent,
      body: text(BUS_LIMITS.bodyChars),
      thread: thread.optional(),
      ttl: id.optional(),
      priority,
      require_ack: flag,
    }),
    recv: paged.extend({
      ...waiting,
      reader,
      limit: whole(0).optional(),
      all: flag,
      include_self: flag,
      peek: flag,
      priority_min: priority,
    }),
    confirm: z.object({ as: agent, reader, ids: z.array(id).max(BUS_LIMITS.recvMax) }),
    renew: z.object({ reader }),
    'give-back': z.object({ reader }),
    wait: z.object({ ...waiting, count: id.optional() }),
    peek: paged.extend({ limit: id.optional() }),
    thread: paged.extend({ thread }),
    search: paged.extend({ query: label(BUS_LIMITS.queryChars), limit: id.optional(), fts: flag }),
    stats: z.object({}),
    ack: z.object({ as: agent, id }),
    'pending-acks': paged.extend({ as: agent }),
    'task-create': z.object({
      title: label(BUS_LIMITS.titleChars),
      description: taskText,
      assigned_to: agent.optional(),
      priority,
      depends_on: z.array(id).max(BUS_LIMITS.dependencies).optional(),
    }),
    'task-list': paged.extend({ status: oneOf(TASK_STATES).optional(), assigned_to: agent.optional() }),
    'task-claim': z.object({ id, as: agent }),
    'task-release': z.object({ id, as: agent, force: flag }),
    'task-status': z.object({ id, status: oneOf(TASK_STATES), as: agent.optional() }),
    'task-complete': z.object({ id, as: agent, result: taskText }),
  };
}

let schemas: Schemas | undefined;
export const busSchemas = (): Schemas => (schemas ??= buildSchemas());

export function isBusOp(name: string): name is BusOp {
  return Object.hasOwn(busSchemas(), name);
}

/** The params of an operation, checked and trimmed. */
export function readBusParams<Name extends BusOp>(op: Name, params: unknown): BusParams<Name> {
  const parsed = checkShape<BusParams<Name>>(busSchemas()[op], params ?? {});
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.')} ${message}`.trim());
  throw new MeshError('bad_request', `${op}: ${faults.join('; ')}`);
}
