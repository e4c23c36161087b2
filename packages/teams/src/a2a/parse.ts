import { Failure, wrongUse } from './failure.ts';
import { COMMON_FLAGS, isCommand, SYNTAX, usageOf, type CommandName, type Kind, type Syntax } from './syntax.ts';

export type Values = Record<string, string | number | true | number[] | undefined>;

export type Parsed =
  { kind: 'help'; command?: CommandName } | { kind: 'version' } | { kind: 'run'; command: CommandName; values: Values };

const FLAG = /^--([A-Za-z][\w-]*)(?:=(.*))?$/s;
const INTEGER = /^\s*#?([+-]?\d{1,15})\s*$/;
const INTEGERS = /^#?\d+([,\s]+#?\d+)*$/;
/** An `s` may follow, as in `--wait 30s`. */
const NUMBER = /^\s*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)s?\s*$/i;

const isHelp = (word: string): boolean => word === '-h' || word === '--help';
const shown = (word: string): string => (word.length > 200 ? `${word.slice(0, 200)}…` : word);

/** Throws a Failure that shows the right form. Ranges and lengths are checked later. */
export function parseArguments(args: readonly string[]): Parsed {
  const leading: string[] = [];
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (isHelp(word) || word === 'help') return { kind: 'help', command: rest.find(isCommand) };
    if (['version', '--version', '-v'].includes(word)) return { kind: 'version' };
    if (isCommand(word)) return parseCommand(word, [...leading, ...rest]);
    if (!FLAG.test(word))
      throw wrongUse(`unknown command '${shown(word)}' — one of: ${Object.keys(SYNTAX).join(', ')}`);
    leading.push(word, ...(word.includes('=') || '--json'.startsWith(word) ? [] : rest.splice(0, 1)));
  }
  throw wrongUse('a command is required — see: a2a --help');
}

function parseCommand(command: CommandName, args: string[]): Parsed {
  const syntax: Syntax = SYNTAX[command];
  try {
    const read = readFlags(syntax, args);
    if (read === 'help') return { kind: 'help', command };
    return { kind: 'run', command, values: placeWords(syntax, read.words, read.values) };
  } catch (error) {
    throw error instanceof Failure ? wrongUse(`${error.message}\nusage: ${usageOf(command)}`) : error;
  }
}

function readFlags(syntax: Syntax, rest: string[]): { words: string[]; values: Values } | 'help' {
  const own: Record<string, Kind> = { ...syntax.flags, ...(syntax.actor && { [syntax.actor]: 'text' }) };
  const kinds = new Map(Object.entries({ ...COMMON_FLAGS, ...syntax.words, ...own }));
  const aliases = new Map(Object.entries(syntax.aliases ?? {}));
  const exact = (typed: string): string | undefined => aliases.get(typed) ?? (kinds.has(typed) ? typed : undefined);
  const words: string[] = [];
  const values: Values = {};
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (isHelp(word)) return 'help';
    const [, typed, attached] = FLAG.exec(word) ?? [];
    if (typed === undefined) {
      words.push(...(word === '--' ? rest.splice(0) : [word]));
      continue;
    }
    const name = exact(typed.replaceAll('_', '-')) ?? completion(typed, own) ?? completion(typed, COMMON_FLAGS);
    const kind = kinds.get(name ?? '');
    if (name === undefined || kind === undefined) {
      if (!/\s/.test(word)) throw wrongUse(`unknown flag --${shown(typed)}`);
      words.push(word);
    } else if (kind === 'switch') {
      if (attached !== undefined) throw wrongUse(`--${name} takes no value`);
      values[name] = true;
    } else if (kind === 'integers') {
      const lists = attached === undefined ? [] : [attached];
      while (attached === undefined && INTEGERS.test(rest[0] ?? '')) lists.push(...rest.splice(0, 1));
      values[name] = convert(`--${name}`, kind, lists.join(','));
    } else {
      const text = attached ?? rest.shift();
      const isNextFlag = attached === undefined && text?.startsWith('--') && exact(text.slice(2)) !== undefined;
      if (text === undefined || isNextFlag) throw wrongUse(`--${name} needs a value`);
      values[name] = convert(`--${name}`, kind, text);
    }
  }
  return { words, values };
}

function completion(prefix: string, flags: Record<string, Kind>): string | undefined {
  const matches = Object.keys(flags).filter((name) => name.startsWith(prefix));
  if (matches.length > 1) throw wrongUse(`--${prefix} could be --${matches.join(' or --')}`);
  return matches[0];
}

function placeWords(syntax: Syntax, words: string[], flags: Values): Values {
  const values = { ...flags };
  const open = Object.entries(syntax.words ?? {}).filter(([name]) => values[name] === undefined);
  if (syntax.actor === 'as' && values.as === undefined && words.length === open.length + 1) {
    // Both `status done bob` and `status bob done` occur.
    const [first] = open;
    const comesFirst = typeof first?.[1] === 'object' && !first[1].includes(words[0] ?? '');
    values.as = comesFirst ? words.shift() : words.pop();
  }
  const isJoining = syntax.joins && open.at(-1)?.[0] === Object.keys(syntax.words ?? {}).at(-1);
  for (const [index, [name, kind]] of open.entries()) {
    if (words.length === 0) throw wrongUse(`${name.toUpperCase()} is required`);
    const text = words.splice(0, isJoining && index === open.length - 1 ? words.length : 1).join(' ');
    values[name] = convert(name, kind, text);
  }
  // `recv bob --as bob` says one thing twice.
  const surplus = words.find((word) => word !== (values.as ?? values.id));
  if (surplus !== undefined) throw wrongUse(`unexpected argument '${shown(surplus)}'`);
  if (syntax.actor && values[syntax.actor] === undefined) throw wrongUse(`--${syntax.actor} <agent-id> is required`);
  return values;
}

function convert(label: string, kind: Kind, text: string): Values[string] {
  if (typeof kind === 'object') {
    if (!kind.includes(text)) throw wrongUse(`invalid ${label} '${shown(text)}' — must be one of: ${kind.join(', ')}`);
    return text;
  }
  if (kind === 'integers') return (text.match(/[^,\s]+/g) ?? []).map((part) => Number(convert(label, 'integer', part)));
  if (kind !== 'integer' && kind !== 'number') return text;
  const value = Number((kind === 'integer' ? INTEGER : NUMBER).exec(text)?.[1]);
  if (!Number.isFinite(value))
    throw wrongUse(`${label} must be ${kind === 'integer' ? 'an integer' : 'a finite number'}, not '${shown(text)}'`);
  return value;
}
