import { COMMAND_NAMES, commands, formatDuration, type CommandDefinition } from '@agent-cpr/protocol';
import * as z from 'zod';
import { fieldsOf, typeOf } from './fields.ts';
import { code, page, table, withAlignedTables } from './markdown.ts';

const EFFECTS: Record<CommandDefinition['effect'], string> = {
  reads: 'changes nothing',
  changes: "changes the daemon's state",
  disrupts: 'stops the gateway',
};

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
    `${command.summary} Callers wait up to ${formatDuration(command.timeoutMs)}. From a shell: [\`cpr ${name}\`](cli-reference.md#cpr-${name}).`,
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
  const paragraphs = [
    '# Recovery commands',
    'Every daemon serves these, to [`cpr`](cli.md), the [library](library.md) and any other NATS client. A newer daemon may add result fields.',
    table(['Command', 'Effect', 'Default wait'], overview),
    ...COMMAND_NAMES.map((name) => section(name, commands[name])),
  ];
  return withAlignedTables(page('packages/protocol/src/commands.ts', paragraphs));
}
