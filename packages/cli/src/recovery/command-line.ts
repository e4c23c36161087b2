import { ROUTES } from '@agent-cpr/client';
import {
  commands,
  MeshError,
  readParams,
  requireAgentName,
  type CommandDefinition,
  type CommandName,
} from '@agent-cpr/protocol';
import { Option, type Command } from 'commander';
import type * as z from 'zod';

const AGENTS_MAX = 1000;

/** A param as a flag. */
export interface Flag {
  param: string;
  option: Option;
}

interface Input {
  type: string;
  defaultValue?: unknown;
}

/** What a schema takes from its caller, under its wrappers. */
function inputOf(schema: z.core.$ZodType): Input {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'optional') return inputOf(def.innerType);
  if (def.type === 'default' || def.type === 'prefault')
    return { ...inputOf(def.innerType), defaultValue: def.defaultValue };
  // The one text that is converted is a duration.
  return { type: def.type === 'pipe' ? 'duration' : def.type };
}

export function flagsOf(name: CommandName): Flag[] {
  const { params, argument }: CommandDefinition = commands[name];
  const flags = Object.entries<z.ZodType>(params.shape).filter(([param]) => param !== argument);
  return flags.map(([param, schema]) => {
    const { type, defaultValue } = inputOf(schema);
    const value = type === 'boolean' || type === 'literal' ? '' : ` <${type === 'string' ? 'name' : type}>`;
    // The daemon fills in defaults, so they are only shown here.
    const usual = defaultValue === undefined ? '' : ` Default: ${JSON.stringify(defaultValue).replaceAll('"', '')}.`;
    const option = new Option(`--${param.replaceAll('_', '-')}${value}`, `${schema.description ?? ''}${usual}`);
    if (type === 'number') option.argParser((text) => (/^\d+$/.test(text) ? Number(text) : text));
    return { param, option };
  });
}

export function viaOption(help: string): Option {
  return new Option('--via <route>', help).choices(ROUTES);
}

/** The agents named in `words`, once each and in order. */
export function parseAgents(words: readonly string[]): string[] {
  const agents = [...new Set(words.flatMap((word) => word.split(',')).map((name) => name.trim()))].filter(Boolean);
  for (const name of agents.length === 0 ? [words.join(' ')] : agents) requireAgentName(name);
  if (agents.length > AGENTS_MAX) throw new MeshError('usage', `Name at most ${AGENTS_MAX} agents at a time.`);
  return agents;
}

export interface Order {
  agents: string[];
  params: Record<string, unknown>;
  /** Set when the command must be confirmed, and was not. */
  refusal?: MeshError;
}

/** What the parsed command line asks for. Throws `usage` when a value is wrong. */
export function readOrder(name: CommandName, command: Command): Order {
  const { argument }: CommandDefinition = commands[name];
  const agents = parseAgents(argument === undefined ? command.args : command.args.slice(0, 1));
  const flags = flagsOf(name);
  const params: Order['params'] = Object.fromEntries(
    flags.map(({ param, option }) => [param, command.getOptionValue(option.attributeName())]),
  );
  if (argument !== undefined) params[argument] = command.args[1];
  try {
    readParams(name, params);
    return { agents, params };
  } catch (error) {
    if (!(error instanceof MeshError)) throw error;
    if (error.code === 'confirm_required') {
      const switches = flags.filter(({ param }) => params[param] === true).map(({ option }) => option.flags);
      const { via } = command.opts<{ via?: string }>();
      if (via) switches.push('--via', via);
      const nextStep = `To go ahead, run \`${['cpr', name, ...agents, '--confirm', ...switches].join(' ')}\`.`;
      return { agents, params, refusal: new MeshError(error.code, error.message, { nextStep }) };
    }
    const message = error.message.replace(/^(\w+):/, (_, param: string) => {
      return flags.find((flag) => flag.param === param)?.option.long ?? param;
    });
    throw new MeshError('usage', message, { nextStep: `See \`cpr ${name} --help\`.` });
  }
}
