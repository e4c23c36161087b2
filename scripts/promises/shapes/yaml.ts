import { Document, parse, YAMLMap, type Node } from 'yaml';
import type { Shape } from './shape.ts';

/** Holds the types and limits of a shape that has children too. It is left out for a plain object. */
const OWN = '=';
const ALIASED_FROM_CHARS = 200;

type Written = string | { [key: string]: Written };

/** A line for each part, sorted. A block that was written before becomes an alias, which keeps the file short. */
export function shapeToYaml(root: Shape, heading: string): string {
  const document = new Document();
  const blocks = new Map<string, YAMLMap>();
  const anchors = new Set<string>();
  const nodeOf = (value: Written, key: string): Node => {
    if (typeof value === 'string') return document.createNode(value);
    const text = JSON.stringify(value);
    const earlier = blocks.get(text);
    if (earlier) return document.createAlias(earlier, earlier.anchor ?? freeAnchor(key, anchors));
    const block = new YAMLMap();
    if (text.length >= ALIASED_FROM_CHARS) blocks.set(text, block);
    for (const [name, child] of Object.entries(value))
      block.set(name, nodeOf(child, /[a-z]{2}/i.test(name) && name !== 'returns' ? name : key));
    return block;
  };
  document.contents = nodeOf(written(root), 'root');
  document.commentBefore = ` ${heading}`;
  return document.toString({ lineWidth: 0, singleQuote: true });
}

export function shapeFromYaml(text: string): Shape {
  return read(parse(text, { schema: 'failsafe', maxAliasCount: -1 }) as Written);
}

function freeAnchor(key: string, taken: Set<string>): string {
  const stem = key.replace(/^type /, '').replace(/\W/g, '');
  let name = stem;
  for (let count = 2; taken.has(name); count += 1) name = `${stem}${count}`;
  taken.add(name);
  return name;
}

function written({ types, limits = {}, children = {} }: Shape): Written {
  const bounds = Object.entries(limits).map(([name, value]) => `${name}=${value}`);
  const own = [types.toSorted().join(' | '), ...bounds.sort()].join('; ');
  const entries = Object.entries(children)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([key, child]): [string, Written] => [child.isOptional ? `${key}?` : key, written(child)]);
  if (entries.length === 0) return own;
  return Object.fromEntries(own === 'object' ? entries : [[OWN, own], ...entries]);
}

function read(value: Written): Shape {
  const { [OWN]: own, ...rest } = typeof value === 'string' ? { [OWN]: value } : value;
  const [types = '', ...bounds] = (typeof own === 'string' ? own : 'object').split('; ');
  const children = Object.entries<Written>(rest).map(([key, child]): [string, Shape] => [
    key.replace(/\?$/, ''),
    { ...read(child), isOptional: key.endsWith('?') },
  ]);
  return {
    types: types.split(' | '),
    limits: Object.fromEntries(bounds.map((bound) => bound.split(/=(.*)/, 2) as [string, string])),
    children: Object.fromEntries(children),
  };
}
