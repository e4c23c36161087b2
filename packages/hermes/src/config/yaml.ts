import { yamlCutoff } from '@agent-cpr/files';
import { isRecord } from '@agent-cpr/protocol';
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from 'yaml';
import { plainScalar } from './scalars.ts';
import { DEPTH_MAX, textOf, type Mapping } from './tree.ts';
import { parseSyntax, strayTabOffset } from './yaml-syntax.ts';

const NODES_MAX = 50_000;
const PARTS_MAX = 2.5 * NODES_MAX;
const EXPANDED_CHARS_MAX = 4 * 1024 * 1024;
const TOO_DEEP = `is nested deeper than ${DEPTH_MAX} levels`;
const TOO_LARGE = `comes to over ${NODES_MAX} values or 4 MiB once its aliases are written out`;
const STANDARD_TAG = /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|set|omap|pairs|binary|timestamp))$/;

export interface YamlFault {
  reason: string;
  line: number;
  column: number;
}

export interface ParsedYaml {
  /** With a fault, as much as could be made out. */
  value: unknown;
  fault: YamlFault | undefined;
}

interface Built {
  value: unknown;
  /** What the value comes to once its aliases are written out. */
  nodes: number;
  chars: number;
  height: number;
}

interface Reading {
  anchors: Map<string, Built>;
  /** Counted over the whole file, because each merge copies what its alias stands for. */
  aliasedNodes: number;
  fault: (reason: string, offset: number) => void;
}

const NOTHING: Built = { value: null, nodes: 1, chars: 0, height: 0 };

/** Reads YAML as PyYAML's safe loader does. A fault never quotes the text, which may be a secret. */
export function parseHermesYaml(text: string): ParsedYaml {
  const whole = text.replace(/\r\n?/g, '\n');
  const cutoff = yamlCutoff(whole, 2 * DEPTH_MAX, PARTS_MAX);
  const { document, source, error: syntax } = parseSyntax(whole.slice(0, cutoff?.offset));
  let first: { reason: string; offset: number } | undefined;
  const fault = (reason: string, offset: number): void => {
    if (!first || offset < first.offset) first = { reason, offset };
  };
  if (cutoff)
    fault(cutoff.isTooDeep ? TOO_DEEP : cutoff.hasTooManyParts ? TOO_LARGE : 'is not valid YAML', cutoff.offset);
  const unprintable = source.search(/[^\t\n\u0085\P{Cc}]/u);
  if (unprintable >= 0) fault('holds a control character, or is not UTF-8', unprintable);

  const tab = strayTabOffset(source);
  if (tab !== undefined) fault('has a tab where Hermes takes only spaces', tab);
  // Brackets that the cut left open are no fault of the file.
  if (syntax && !cutoff?.hasTooManyParts)
    fault(syntax.code === 'RESOURCE_EXHAUSTION' ? TOO_DEEP : 'is not valid YAML', syntax.pos[0]);
  const { value } = build(document.contents, 0, { anchors: new Map(), aliasedNodes: 0, fault });

  if (!first) return { value, fault: undefined };
  const before = source.slice(0, first.offset).split('\n');
  return { value, fault: { reason: first.reason, line: before.length, column: (before.at(-1)?.length ?? 0) + 1 } };
}

function build(node: ParsedNode | null, depth: number, reading: Reading): Built {
  if (!node) return NOTHING;
  const refuse = (reason: string): Built => {
    reading.fault(reason, node.range[0]);
    return NOTHING;
  };
  if (isAlias(node)) {
    const anchored = reading.anchors.get(node.source) ?? refuse('has an alias (*name) with no anchor before it');
    reading.aliasedNodes += anchored.nodes;
    return reading.aliasedNodes > NODES_MAX ? refuse(TOO_LARGE) : anchored;
  }
  if (depth > DEPTH_MAX) return refuse(TOO_DEEP);
  if (node.tag && !STANDARD_TAG.test(node.tag)) refuse('has a tag (!name) that Hermes does not know');

  if (hasBareQuestionMark(node)) refuse('has a ? inside brackets, where Hermes needs quotes around the value');

  let built: Built;
  if (isMap(node)) built = buildMapping(node, depth, reading);
  else if (isSeq(node)) {
    const items = node.items.map((item) => build(item, depth + 1, reading));
    built = holding(
      items,
      items.map(({ value }) => value),
    );
  } else {
    const isTyped = node.tag ? /:(int|float|bool|null)$/.test(node.tag) : node.type === 'PLAIN';
    const typed = textOf(node.value);
    if (isTyped && typed === '=') refuse('has a = that needs quotes');
    built = { value: isTyped ? plainScalar(typed) : typed, nodes: 1, chars: typed.length, height: 0 };
  }
  if (built.nodes > NODES_MAX || built.chars > EXPANDED_CHARS_MAX) return refuse(TOO_LARGE);
  if (built.height > DEPTH_MAX) return refuse(TOO_DEEP);
  if (node.anchor && !/^[\w-]+$/.test(node.anchor)) refuse('has an unquoted value that starts with &');
  if (node.anchor && reading.anchors.has(node.anchor)) refuse('uses the name of an anchor (&name) twice');
  if (node.anchor) reading.anchors.set(node.anchor, built);
  return built;
}

function hasBareQuestionMark(node: ParsedNode): boolean {
  if (!(isMap(node) || isSeq(node)) || !node.flow) return false;
  const values = isMap(node) ? node.items.map(({ value }) => value) : node.items;
  return values.some((value) => isScalar(value) && value.type === 'PLAIN' && textOf(value.value).includes('?'));
}

function buildMapping(node: YAMLMap.Parsed, depth: number, reading: Reading): Built {
  const inherited: Mapping[] = [];
  const own: [string, unknown][] = [];
  const children = node.items.flatMap((pair) => {
    const key = build(pair.key, depth + 1, reading);
    const item = build(pair.value, depth + 1, reading);
    if (isScalar(pair.key) && pair.key.type === 'PLAIN' && key.value === '<<') {
      const sources = [item.value].flat();
      if (!sources.every(isRecord)) reading.fault('merges (<<) something that is not a mapping', pair.key.range[0]);
      // Of several merged mappings, the first wins.
      inherited.push(...sources.filter(isRecord).reverse());
    } else if (key.value !== null && typeof key.value === 'object')
      reading.fault('has a list or mapping as a key, such as an unquoted {{ }}', node.range[0]);
    else own.push([key.value === null ? 'null' : textOf(key.value), item.value]);
    return [key, item];
  });
  return holding(children, Object.fromEntries([...inherited.flatMap((source) => Object.entries(source)), ...own]));
}

function holding(children: Built[], value: unknown): Built {
  const built = { value, nodes: 1, chars: 0, height: 1 };
  for (const child of children) {
    built.nodes += child.nodes;
    built.chars += child.chars;
    built.height = Math.max(built.height, child.height + 1);
  }
  return built;
}
