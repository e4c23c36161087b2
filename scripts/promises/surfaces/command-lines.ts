import { ownProgram } from '@agent-cpr/proc';
import type { Argument, Command, Option } from 'commander';
import { execa } from 'execa';
import { addEveryCommand } from '../../../packages/cli/src/program.ts';
import { rootProgram } from '../../../packages/cli/src/root.ts';
import { CLIS } from '../../../packages/teams/src/a2a/spawn/clis.ts';
import { parseSpawnArguments, SPAWN_HELP } from '../../../packages/teams/src/a2a/spawn/options.ts';
import { COMMON_FLAGS, SYNTAX, type Kind, type Syntax } from '../../../packages/teams/src/a2a/syntax.ts';
import { catalog, leaf, literal, optional, type Shape } from '../shapes/shape.ts';

type Entry = [string, Shape];

const command = (parts: Entry[]): Shape => ({ types: ['command'], children: Object.fromEntries(parts) });

/** Every command of every program, with its arguments and flags. */
export async function commandLines(): Promise<Shape> {
  const cpr = commandsOf(addEveryCommand(rootProgram()), 'cpr');
  return catalog([...cpr, ['agent-cpr', await daemon()], ...a2a(), ['a2a-spawn', a2aSpawn()]]);
}

export function commandsOf(parent: Command, path: string): Entry[] {
  const valueOf = ({ argChoices, variadic, ...given }: Argument | Option, kinds: string[]): Shape => ({
    types: [...(argChoices?.map(literal) ?? kinds), ...(variadic ? ['several'] : [])],
    limits: given.defaultValue === undefined ? {} : { default: literal(given.defaultValue) },
  });
  const words = parent.registeredArguments.map((argument, index): Entry => [
    `argument ${index + 1}`,
    { ...valueOf(argument, ['string']), isOptional: !argument.required },
  ]);
  const flags = parent.options.flatMap((option) => {
    const kinds = option.required ? ['string'] : option.optional ? ['string', 'switch'] : ['switch'];
    const shape = { ...valueOf(option, kinds), isOptional: !option.mandatory };
    return [option.long, option.short].flatMap((name): Entry[] => (name ? [[name, shape]] : []));
  });
  const below = parent.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].flatMap((name) => commandsOf(child, `${path} ${name}`)),
  );
  return [[path, command([...words, ...flags])], ...below];
}

function a2a(): Entry[] {
  const valueOf = (kind: Kind): Shape =>
    typeof kind === 'string' ? leaf(kind === 'text' ? 'string' : kind) : leaf(...kind.map(literal));
  const flagsOf = (kinds: Record<string, Kind>): Entry[] =>
    Object.entries(kinds).map(([name, kind]) => [`--${name}`, optional(valueOf(kind))]);
  const commands = Object.entries<Syntax>(SYNTAX).map(([name, syntax]): Entry => {
    const { words = {}, flags = {}, aliases = {}, actor } = syntax;
    const parts: Entry[] = [
      ...Object.values(words).map((kind, index): Entry => [`argument ${index + 1}`, valueOf(kind)]),
      ...flagsOf({ ...words, ...flags }),
      ...Object.entries(aliases).map(([alias, meant]): Entry => [`--${alias}`, optional(leaf(`as --${meant}`))]),
    ];
    if (actor) parts.push([`--${actor}`, leaf('string')]);
    return [`a2a ${name}`, command(parts)];
  });
  return [['a2a', command(flagsOf(COMMON_FLAGS))], ...commands];
}

// The last two keep no table. Their flags are those in their help that their parsers take.

async function daemon(): Promise<Shape> {
  const [node, ...program] = ownProgram('agent-cpr');
  const run = (...args: string[]): Promise<{ stdout: string; failed: boolean }> =>
    execa(node, [...program, ...args, '--help'], { reject: false });
  const parts: Entry[] = [['argument 1', optional(leaf('string'))]];
  for (const [, short, long, value] of (await run()).stdout.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( [A-Z])?/gm))
    for (const flag of [long, short])
      if (flag && !(await run(value ? `${flag}=x` : flag)).failed)
        parts.push([flag, optional(leaf(value ? 'string' : 'switch'))]);
  return command(parts);
}

function a2aSpawn(): Shape {
  const parses = (values: [string, string][]): boolean => {
    try {
      return Boolean(parseSpawnArguments(values.flat()));
    } catch {
      return false;
    }
  };
  const values = [...new Set(SPAWN_HELP.match(/--[\w-]+/g))]
    .map((flag): [string, string] => [flag, flag === '--cli' ? 'claude' : '1'])
    .filter((given) => parses([given, ['--help', '']]));
  return command(
    values.map(([flag]) => [
      flag,
      {
        types: flag === '--cli' ? Object.keys(CLIS).map(literal) : ['string'],
        isOptional: parses(values.filter(([other]) => other !== flag)),
      },
    ]),
  );
}
