import { isCollection, isNode, isPair, isScalar, type Pair, type YAMLMap, type YAMLSeq } from 'yaml';
import { blockLines, flowText, isOneLine, type Fresh } from './fresh.ts';

// Edits of a file's text that touch one entry. They may be wrong for an odd layout: set-value.ts checks each.

export type Collection = YAMLMap | YAMLSeq;

const rangeOf = (node: unknown): number[] => (isNode(node) && node.range) || [];
const isBlank = (node: unknown): boolean => rangeOf(node)[0] === rangeOf(node)[1];
const marginOf = ({ srcToken }: Collection): number => (srcToken && 'indent' in srcToken ? srcToken.indent : 0);

/** Where a node's own text ends, before any comment. */
function endOf(source: string, node: unknown): number {
  if (isPair(node)) {
    if (!isBlank(node.value)) return endOf(source, node.value);
    const keyEnd = endOf(source, node.key);
    return keyEnd + (/^[ \t]*:/.exec(source.slice(keyEnd))?.[0].length ?? 0);
  }
  if (isCollection(node) && !node.flow) return endOf(source, node.items.at(-1));
  return source.slice(0, rangeOf(node)[1]).trimEnd().length;
}

const lineEnd = (source: string, at: number): number => at + source.slice(at).search(/\r?\n|$/);
const splice = (source: string, start: number, end: number, text: string): string =>
  source.slice(0, start) + text + source.slice(end);

/** With the file's own line ending and indentation, each line after a line break. */
function linesText(source: string, fresh: Fresh, margin: number, depth: number): string {
  const step = /^\w.*:\s*\n( +)\w/m.exec(source)?.[1] ?? '  ';
  const start = (/\r?\n/.exec(source)?.[0] ?? '\n') + ' '.repeat(margin) + step.repeat(depth);
  return blockLines(fresh, step)
    .map((line) => start + line)
    .join('');
}

/** Adds the entries of `fresh`, which is of the collection's own kind. */
export function append(source: string, collection: Collection, fresh: Fresh): string {
  const last = collection.items.at(-1);
  if (!collection.flow) {
    const at = lineEnd(source, endOf(source, last));
    return splice(source, at, at, linesText(source, fresh, marginOf(collection), 0));
  }
  const at = last ? endOf(source, last) : (rangeOf(collection)[0] ?? 0) + 1;
  return splice(source, at, at, (last ? ', ' : '') + flowText(fresh).slice(1, -1));
}

/** Replaces a node where it stands, in the quotes that it had. */
export function replaceInline(source: string, node: unknown, fresh: Fresh): string {
  const quote = isScalar(node) ? { QUOTE_SINGLE: "'", QUOTE_DOUBLE: '"' }[String(node.type)] : undefined;
  const text = typeof fresh === 'string' && quote && !fresh.startsWith('"') ? quote + fresh + quote : flowText(fresh);
  return splice(source, rangeOf(node)[0] ?? 0, endOf(source, node), text);
}

export function replaceValue(source: string, map: YAMLMap, pair: Pair, fresh: Fresh): string {
  const { key, value } = pair;
  const isBlock = isCollection(value) && !value.flow;
  const staysInline = map.flow === true || isOneLine(fresh) || (isCollection(value) && !isBlock);
  if (staysInline && !isBlock && !isBlank(value)) return replaceInline(source, value, fresh);
  const [keyEnd, end] = [endOf(source, key), endOf(source, pair)];
  const head = staysInline ? `: ${flowText(fresh)}` : ':';
  const below = staysInline ? '' : linesText(source, fresh, marginOf(map), 1);
  if (map.flow) return splice(source, keyEnd, end, head);
  // A comment on the key's line stays there.
  const remark = isBlock
    ? source.slice(source.indexOf(':', keyEnd) + 1, lineEnd(source, keyEnd))
    : source.slice(end, lineEnd(source, end));
  return splice(source, keyEnd, lineEnd(source, end), head + remark + below);
}
