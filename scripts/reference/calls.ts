import { calls, jobSchema, runSchema, VERBS, type CallDefinition } from '@agent-cpr/calls';
import * as z from 'zod';
import { fieldsOf, typeOf } from './fields.ts';
import { code, page, table, withAlignedTables } from './markdown.ts';

const ACCESS: Record<CallDefinition['access'], string> = {
  read: 'no grant',
  change: '`jobs` or `own-jobs`',
  admin: '`jobs`',
  work: 'the worker role',
  send: 'the operator, agent, worker or orchestrator role',
  mail: 'the operator or agent role',
  ops: 'the operator or ops role',
  bridge: 'the agent role',
};

/** Described once, and named wherever they occur. */
const SHARED = new Map<unknown, string>([
  [jobSchema, 'job'],
  [runSchema, 'run'],
]);

function fieldTable(head: string, root: z.ZodType, isShared: boolean = false): string {
  const json = z.toJSONSchema(root, {
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      if (!isShared && SHARED.has(zodSchema)) jsonSchema.title = SHARED.get(zodSchema);
    },
  });
  if (json.title) return `The result is a ${typeOf(json)}.`;
  const rows = fieldsOf(json).map(({ path, schema, isRequired }) => [
    code(path),
    `${typeOf(schema)}${isRequired ? '' : ', optional'}`,
    [schema.description, schema.default !== undefined && `${JSON.stringify(schema.default)} by default.`]
      .filter(Boolean)
      .join(' '),
  ]);
  return rows.length > 0 ? table([head, 'Type', 'Notes'], rows) : `It has no ${head.toLowerCase()}s.`;
}

/** The text of docs/calls.md. */
export async function callReference(): Promise<string> {
  const paragraphs = [
    '# Calls to the orchestrator',
    '[`cpr cron`](cron.md), the [library](library.md) and the workers are built on these. A call is a NATS request on `mesh.call.<verb>.<sender>`, with its params as a JSON object and a reply subject under `mesh.inbox.<sender>.`. The reply is `{ok: true, result}` or `{ok: false, error: {code, message, next_step}}`. After `busy`, the call may or may not have taken effect. Where a result has `next`, pass it as `after` to get the following page.',
    'Before a change, call `status` with `{"ticket_ms": N}`, where N is how long you will wait. The result is `{ticket}`. Then make the change with a reply subject under `mesh.inbox.<sender>.ticket.<ticket>.`. Only the orchestrator that gave the ticket makes it, and only within that time. A change with no ticket goes to any one orchestrator, even a frozen one, which refuses it if it wakes more than 10 seconds later.',
    table(
      ['Call', 'Needs'],
      VERBS.map((verb) => [`[${code(verb)}](#${verb})`, ACCESS[calls[verb].access]]),
    ),
    ...VERBS.flatMap((verb) => {
      const { summary, params, result } = calls[verb];
      return [`## ${verb}`, summary, fieldTable('Param', params), fieldTable('Result field', result)];
    }),
    ...[...SHARED].flatMap(([schema, name]) => [`## A ${name}`, fieldTable('Field', schema as z.ZodType, true)]),
  ];
  return withAlignedTables(page('packages/calls/src/calls.ts', paragraphs));
}
