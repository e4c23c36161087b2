import { stripVTControlCharacters } from 'node:util';
import type { Argument, Command, Option } from 'commander';
import { cprCommand } from '../../packages/cli/src/invocation.ts';
import { addEveryCommand } from '../../packages/cli/src/program.ts';
import { rootProgram } from '../../packages/cli/src/root.ts';
import { SPAWN_HELP } from '../../packages/teams/src/a2a/spawn/options.ts';
import { helpText } from '../../packages/teams/src/a2a/syntax.ts';
import { code, fenced, page, table } from './markdown.ts';

/** These parse their own words, so their help stands in for a table of flags. */
const OWN_HELP = new Map([
  ['a2a', helpText()],
  ['a2a-spawn', SPAWN_HELP],
]);

const fullName = (command: Command): string =>
  command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();

const linkTo = (command: Command): string => `[${code(command.name())}](#${fullName(command).replaceAll(' ', '-')})`;

function argumentTerm(argument: Argument): string {
  const name = argument.name() + (argument.variadic ? '...' : '');
  return argument.required ? `<${name}>` : `[${name}]`;
}

function meaningOf(input: Argument | Option): string {
  const { description, argChoices } = input;
  const usual: unknown = input.defaultValue;
  return [
    'mandatory' in input && input.mandatory && 'Required.',
    description,
    argChoices && `One of ${argChoices.map(code).join(', ')}.`,
    typeof usual === 'string' && `Default: ${code(usual)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function inputTable({ registeredArguments, options }: Command): string[] {
  const rows = [
    ...registeredArguments.filter(meaningOf).map((argument) => [code(argumentTerm(argument)), meaningOf(argument)]),
    ...options.filter(({ hidden }) => !hidden).map((option) => [code(option.flags), meaningOf(option)]),
  ];
  return rows.length > 0 ? [table(['Takes', 'Meaning'], rows)] : [];
}

/** Commander keeps examples only as a part of the help, in the form in which this shell would type `cpr`. */
function examplesOf(command: Command): string[] {
  let help = '';
  command.configureOutput({ writeOut: (text) => void (help += text) }).outputHelp();
  const typed = `  ${cprCommand()} `;
  const [, examples = ''] = stripVTControlCharacters(help).split('\nExamples:\n');
  return examples.split('\n').flatMap((line) => (line.startsWith(typed) ? `cpr ${line.slice(typed.length)}` : []));
}

function sections(command: Command, level: string): string[] {
  const usage = [fullName(command), ...command.registeredArguments.map(argumentTerm)].join(' ');
  const ownHelp = OWN_HELP.get(command.name());
  const examples = command.commands.length > 0 ? [] : examplesOf(command);
  return [
    `${level} ${fullName(command)}`,
    [command.registeredArguments.length > 0 && `${code(usage)}:`, command.description()].filter(Boolean).join(' '),
    ...(command.commands.length > 0 ? [command.commands.map(linkTo).join(', ')] : []),
    ...(ownHelp ? [fenced('text', [ownHelp.trimEnd()])] : inputTable(command)),
    ...(examples.length > 0 ? [fenced('sh', examples)] : []),
    ...command.commands.flatMap((subcommand) => sections(subcommand, `${level}#`)),
  ];
}

/** The text of docs/cli-reference.md. */
export function cliReference(): string {
  const program = addEveryCommand(rootProgram());
  const groups = [...new Set(program.commands.map((command) => command.helpGroup()))].map((group) => ({
    heading: group.replace(/:$/, ''),
    members: program.commands.filter((command) => command.helpGroup() === group),
  }));
  return page('packages/cli/src/program.ts', [
    '<!-- examples: not run, each stands alone, and assumes jobs, files or hosts of its own -->',
    '# Every command and flag',
    'This is what `cpr COMMAND --help` prints. [The `cpr` command](cli.md) covers output and exit codes.',
    table(
      ['Group', 'Commands'],
      groups.map(({ heading, members }) => [heading, members.map(linkTo).join(', ')]),
    ),
    'Every command takes these flags, before or after its name:',
    ...inputTable(program),
    ...groups.flatMap(({ members }) => members.flatMap((command) => sections(command, '##'))),
  ]);
}
