import { isAlias, isMap, isNode, isScalar, isSeq } from 'yaml';
import type { Path } from '../documents.ts';

/** YAML that is yet to be written. Each key and string is source text, quotes and all. */
export type Fresh = string | Fresh[] | Map<string, Fresh>;
export type Value = string | Record<string, string>;

/** Plain where no version of YAML reads it as anything but text. */
export function scalarText(value: string): string {
  const isPlain = /^[A-Za-z][\w/=+.-]*$/.test(value) && !/^(y|n|yes|no|on|off|true|false|null)$/i.test(value);
  return isPlain ? value : JSON.stringify(value);
}

/** `base`, with the value set at the path. What is missing on the way is made. */
export function freshWith(base: Fresh | undefined, [key, ...rest]: Path, value: Value): Fresh {
  if (key === undefined)
    return typeof value === 'string'
      ? scalarText(value)
      : new Map(Object.entries(value).map(([name, text]) => [scalarText(name), scalarText(text)]));
  if (typeof key === 'number') {
    const items = Array.isArray(base) ? base : [];
    return items.toSpliced(key, 1, freshWith(items[key], rest, value));
  }
  const entries = new Map(base instanceof Map ? base : []);
  return entries.set(scalarText(key), freshWith(entries.get(scalarText(key)), rest, value));
}

/** A node as it was typed, so that 0123 keeps its zero. */
export function copyOf(source: string, node: unknown): Fresh {
  if (isSeq(node)) return node.items.map((item) => copyOf(source, item));
  const typed = (leaf: unknown): string =>
    isNode(leaf) && leaf.range ? source.slice(leaf.range[0], leaf.range[1]) : '';
  if (isMap(node)) return new Map(node.items.map(({ key, value }) => [typed(key), copyOf(source, value)]));
  return isScalar(node) || isAlias(node) ? typed(node) : '';
}

export function flowText(fresh: Fresh): string {
  if (typeof fresh === 'string') return fresh;
  if (Array.isArray(fresh)) return `[${fresh.map(flowText).join(', ')}]`;
  return `{${[...fresh].map(([key, value]) => `${key}: ${flowText(value)}`).join(', ')}}`;
}

export const isOneLine = (fresh: Fresh): boolean => typeof fresh === 'string' || [...fresh].length === 0;

/** `step` is one level of indentation. */
export function blockLines(fresh: Fresh, step: string): string[] {
  if (typeof fresh === 'string' || isOneLine(fresh)) return [flowText(fresh)];
  if (Array.isArray(fresh))
    return fresh.flatMap((item) => blockLines(item, step).map((line, index) => (index ? '  ' : '- ') + line));
  return [...fresh].flatMap(([key, value]) =>
    isOneLine(value)
      ? [`${key}: ${flowText(value)}`.trimEnd()]
      : [`${key}:`, ...blockLines(value, step).map((line) => step + line)],
  );
}
