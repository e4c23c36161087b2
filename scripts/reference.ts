import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { calls, jobSchema, runSchema, VERBS, type CallDefinition } from '@agent-cpr/calls';
import { COMMAND_NAMES, commands, formatDuration, type CommandDefinition } from '@agent-cpr/protocol';
import { format, resolveConfig } from 'prettier';
import * as z from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

export const REFERENCE_FILE: string = fileURLToPath(new URL('../docs/commands.md', import.meta.url));
export const CALLS_FILE: string = fileURLToPath(new URL('../docs/calls.md', import.meta.url));

const EFFECTS: Record<CommandDefinition['effect'], string> = {
  reads: 'changes nothing',
  changes: "changes the daemon's state",
  disrupts: 'stops the gateway',
};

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

const code = (text: string): string => `\`${text}\``;
const isSchema = (value: unknown): value is Schema => typeof value === 'object' && value !== null;

function table(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function typeOf(schema: Schema): string {
  if (schema.title) return `[${schema.title}](#a-${schema.title})`;
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => code(String(value))).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (isSchema(schema.items)) return `list of ${typeOf(schema.items)}`;
  if (!schema.properties && isSchema(schema.additionalProperties))
    return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) return 'integer';
  if (schema.minimum !== undefined && schema.maximum !== undefined) return `${schema.minimum} to ${schema.maximum}`;
  return [schema.type ?? 'any'].flat().join(' or ');
}

interface Field {
  path: string;
  schema: Schema;
  isRequired: boolean;
}

/** Every field at every depth, with paths such as `servers[].name`. */
function fieldsOf(schema: Schema, prefix: string = ''): Field[] {
  if (schema.title) return [];
  if (schema.anyOf) return schema.anyOf.flatMap((choice) => fieldsOf(choice, prefix));
  if (isSchema(schema.items)) return fieldsOf(schema.items, `${prefix}[]`);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    if (!isSchema(field)) return [];
    const path = prefix ? `${prefix}.${name}` : name;
    return [{ path, schema: field, isRequired: schema.required?.includes(name) ?? false }, ...fieldsOf(field, path)];
  });
}

function section(name: string, command: CommandDefinition): string {
  const params = fieldsOf(z.toJSONSchema(command.params, { io: 'input' })).map(({ path, schema, isRequired }) => [
    code(path),
    path === command.argument ? 'argument' : code(`--${path.replaceAll('_', '-')}`),
    typeOf(schema),
    isRequired ? 'required' : schema.default === undefined ? '' : code(JSON.stringify(schema.default)),
    schema.description ?? '',
  ]);
  const fields = fieldsOf(z.toJSONSchema(command.result)).map(({ path, schema, isRequired }) => [
    code(path),
    `${typeOf(schema)}${isRequired ? '' : ', optional'}`,
    schema.description ?? schema.anyOf?.[0]?.description ?? '',
  ]);
  return [
    `## ${name}`,
    `${command.summary} Callers wait up to ${formatDuration(command.timeoutMs)}.`,
    ['```sh', ...command.examples.map((example) => `cpr ${example}`), '```'].join('\n'),
    params.length > 0 ? table(['Param', 'In `cpr`', 'Type', 'Default', 'Meaning'], params) : 'It takes no params.',
    table(['Result field', 'Type', 'Notes'], fields),
  ].join('\n\n');
}

/** The text of docs/commands.md. */
export async function commandReference(): Promise<string> {
  const overview = COMMAND_NAMES.map((name) => [
    `[${code(name)}](#${name})`,
    EFFECTS[commands[name].effect],
    formatDuration(commands[name].timeoutMs),
  ]);
  const page = [
    '<!-- Generated from packages/protocol/src/commands.ts by `npx tsx scripts/reference.ts`. -->',
    '# Recovery commands',
    'Every daemon serves these, to [`cpr`](cli.md), the [library](library.md) and any other NATS client. A newer daemon may add result fields.',
    table(['Command', 'Effect', 'Default wait'], overview),
    ...COMMAND_NAMES.map((name) => section(name, commands[name])),
  ].join('\n\n');
  return format(page, { ...(await resolveConfig(REFERENCE_FILE)), parser: 'markdown' });
}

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
  const page = [
    '<!-- Generated from packages/calls/src/calls.ts by `npx tsx scripts/reference.ts`. -->',
    '# Calls to the orchestrator',
    '[`cpr cron`](cron.md), the [library](library.md) and the workers are built on these. A call is a NATS request on `mesh.call.<verb>.<sender>`, with its params as a JSON object and a reply subject under `mesh.inbox.<sender>.`. The reply is `{ok: true, result}` or `{ok: false, error: {code, message, next_step}}`. After `busy`, the call may or may not have taken effect. Where a result has `next`, pass it as `after` to get the following page.',
    table(
      ['Call', 'Needs'],
      VERBS.map((verb) => [`[${code(verb)}](#${verb})`, ACCESS[calls[verb].access]]),
    ),
    ...VERBS.flatMap((verb) => {
      const { summary, params, result } = calls[verb];
      return [`## ${verb}`, summary, fieldTable('Param', params), fieldTable('Result field', result)];
    }),
    ...[...SHARED].flatMap(([schema, name]) => [`## A ${name}`, fieldTable('Field', schema as z.ZodType, true)]),
  ].join('\n\n');
  return format(page, { ...(await resolveConfig(CALLS_FILE)), parser: 'markdown' });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(REFERENCE_FILE, await commandReference());
  writeFileSync(CALLS_FILE, await callReference());
}
