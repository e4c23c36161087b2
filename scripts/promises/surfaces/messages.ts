import { isDeepStrictEqual } from 'node:util';
import * as jobs from '@agent-cpr/calls';
import { headSchema, partSchemas } from '@agent-cpr/ops';
import * as protocol from '@agent-cpr/protocol';
import * as z from 'zod';
import { busSchemas } from '../../../packages/teams/src/bus/params.ts';
import { actionSchema, routeSchema } from '../../../services/web/src/http/requests.ts';
import { DRAFT, shapeOfSchema, type JsonSchema } from '../shapes/json-schema.ts';
import { catalog, type Shape } from '../shapes/shape.ts';
import { NAME_PATTERN } from './as-typed.ts';

type Definitions = Record<string, JsonSchema>;
type Table = Record<string, { summary: string; params: z.ZodType; result: z.ZodType }>;

/** As an input, an object admits the fields that a later version adds. */
function converted(schema: z.ZodType): JsonSchema {
  const [isName] = protocol.nameSchema.def.checks ?? [];
  const json = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema._zod.def.checks?.some((check) => check === isName)) jsonSchema.pattern = NAME_PATTERN;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  delete json.$schema;
  return json as JsonSchema;
}

const sharedMessage = (title: string, schema: z.ZodType): JsonSchema => ({ title, ...converted(schema) });
const request = (title: string, schema: z.ZodType): JsonSchema => ({ title, writeOnly: true, ...converted(schema) });
const reply = (title: string, schema: z.ZodType): JsonSchema => ({ title, readOnly: true, ...converted(schema) });

function rowsOf(table: Table): Definitions {
  return Object.fromEntries(
    Object.entries(table).flatMap(([name, { summary, params, result }]) => [
      [`${name}.params`, request(summary, params)],
      [`${name}.result`, reply(`The result of ${name}`, result)],
    ]),
  );
}

/** `parts` are written once, and referred to wherever they occur. They have no title, since they are no messages. */
function file(title: string, messages: Definitions, parts: Record<string, z.ZodType> = {}): JsonSchema {
  const named = Object.entries(parts).map(([name, schema]): [string, JsonSchema] => [name, converted(schema)]);
  const definitions = [...Object.entries(messages), ...named].map(([name, schema]): [string, JsonSchema] => [
    name,
    replaceParts(
      schema,
      named.filter(([other]) => other !== name),
    ),
  ]);
  return { $schema: DRAFT, title, definitions: Object.fromEntries(definitions) };
}

function replaceParts(schema: JsonSchema, parts: [string, JsonSchema][]): JsonSchema {
  const refer = (_key: string, value: unknown): unknown => {
    if (!protocol.isRecord(value) || value.type !== 'object') return value;
    const { title, readOnly, writeOnly, ...body } = value;
    const [name] = parts.find(([, part]) => isDeepStrictEqual(part, body)) ?? [];
    return name === undefined ? value : { title, readOnly, writeOnly, $ref: `#/definitions/${name}` };
  };
  return JSON.parse(JSON.stringify(schema, refer)) as JsonSchema;
}

// The envelopes are read by hand, for speed. The compiler holds these to their types.
const error = z.object({
  code: z.enum(protocol.REPLY_CODES),
  message: z.string(),
  next_step: z.string().optional(),
  log: z.array(z.string()).optional(),
}) satisfies z.ZodType<protocol.ErrorBody>;

const recoveryRequest = z.object({
  command: z.enum(protocol.COMMAND_NAMES),
  params: z.record(z.string(), z.unknown()).optional().describe('See COMMAND.params.'),
  source: z.string().optional().describe('A label for logs. It proves nothing.'),
  reply_to: z.string().max(protocol.LIMITS.subjectChars).optional(),
  id: z.string().min(1).max(protocol.LIMITS.idChars).optional().describe('Makes a retry safe.'),
} satisfies Record<keyof protocol.RequestMessage, z.ZodType>) satisfies z.ZodType<protocol.RequestMessage>;

const success = z.object({ ok: z.literal(true), result: z.unknown().describe('See NAME.result.') });
const failure = z.object({ ok: z.literal(false), error });
const recoveryReply = z.union([
  success.extend({ agent: z.string(), command: z.enum(protocol.COMMAND_NAMES) }),
  failure.extend({ agent: z.string(), command: z.string().nullable() }) satisfies z.ZodType<protocol.FailureReply>,
]);

/** The schemas of what travels, by their names in schemas/. */
export const MESSAGE_FILES = {
  recovery: () =>
    file('Recovery requests and replies', {
      request: request('On agents.cpr.<name>', recoveryRequest),
      reply: reply('The reply to a recovery request', recoveryReply),
      ...rowsOf(protocol.commands),
    }),
  calls: () =>
    file(
      'Calls to the orchestrator, on mesh.call.<verb>.<sender>',
      { reply: reply('The reply to a call', z.union([success, failure])), ...rowsOf(jobs.calls) },
      {
        job: jobs.jobSchema,
        'job-summary': jobs.jobSummarySchema,
        'run-view': jobs.runSchema,
        task: jobs.taskSchema,
        'task-message': jobs.taskSchema.shape.messages.element,
        'task-part': jobs.taskSchema.shape.messages.element.shape.parts.unwrap().element,
        session: jobs.sessionSchema,
        'session-view': jobs.sessionViewSchema,
        team: jobs.teamStatusSchema,
        finding: protocol.findingSchema,
        'ops-finding': jobs.sourceResultSchema.shape.findings.element,
      },
    ),
  messages: () =>
    file('Heartbeats, events, facts, and requests to workers, gates and the web service', {
      heartbeat: sharedMessage('On mesh.beat.<name>', protocol.heartbeatSchema),
      leader: sharedMessage('On mesh.leader', protocol.leaderBeatSchema),
      stance: sharedMessage('On mesh.watch.<peer>.<watcher>', protocol.stanceSchema),
      worker: sharedMessage('On mesh.worker.<name>', jobs.workerBeatSchema),
      event: sharedMessage('On mesh.event.<source>.<kind>', protocol.eventSchema),
      facts: request('On mesh.facts.<host>, or in HOST.json', headSchema.extend(z.object(partSchemas).partial().shape)),
      'gate.request': request('On mesh.gate.<gate>.<sender>', jobs.gateRequestSchema),
      'tail.request': request('On mesh.tail.<worker>.<sender>', jobs.tailRequestSchema),
      'tail.reply': reply("A run's or a session's output", jobs.tailReplySchema),
      'team-log.request': request('On mesh.team.log.<worker>.<sender>', jobs.teamLogRequestSchema),
      'team-probe.request': request('On mesh.team.probe.<worker>.<sender>', jobs.teamProbeRequestSchema),
      'team-probe.reply': reply("A probe's checks", jobs.teamProbeReplySchema),
      'web.query': request('The query of GET /api/view and /api/stream', routeSchema),
      'web.action': request('The body of POST /api/action, besides "confirm": true', actionSchema),
    }),
  bus: () =>
    file(
      'The params of the a2a bus, on mesh.team.bus.<key>.<sender>',
      Object.fromEntries(
        Object.entries<z.ZodType>(busSchemas()).map(([op, params]) => [
          `${op}.params`,
          request(`The op ${op}`, params),
        ]),
      ),
    ),
} satisfies Record<string, () => JsonSchema>;

/** Each message of such a file, under a key that tells `breaksBetween` which way it goes. */
export function shapeOfMessages(root: JsonSchema): Shape {
  return catalog(
    Object.entries(root.definitions ?? {})
      .filter(([, { title }]) => title)
      .map(([name, schema]) => [
        schema.writeOnly ? `(${name})` : schema.readOnly ? name : `shared ${name}`,
        shapeOfSchema(schema, root),
      ]),
  );
}
