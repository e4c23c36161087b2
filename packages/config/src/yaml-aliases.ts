import { isAlias, isCollection, isNode, isPair, isScalar, type Document, type Node } from 'yaml';

/** What a value weighs besides its text, in characters. */
const VALUE_WEIGHT = 64;
const WEIGHT_PER_ALIAS = 4096;
const WEIGHT_ALWAYS_ALLOWED = 4 * 1024 * 1024;

export interface Fault {
  offset: number | undefined;
  message: string;
}

interface Measured {
  node: unknown;
  weight: number;
  depth: number;
}

/**
 * Puts in place of each alias what it stands for, or returns why not. The parser's own limit counts uses rather
 * than size, takes quadratic time, and lets an anchor hold itself.
 */
export function resolveAliases(document: Document, aliasesMax: number, depthMax: number): Fault | undefined {
  const anchors = new Map<string, Measured>();
  let weightLeft = Math.max(WEIGHT_ALWAYS_ALLOWED, aliasesMax * WEIGHT_PER_ALIAS);
  let fault: Fault | undefined;
  const refuse = (node: Node, message: string): void => void (fault ??= { offset: node.range?.[0], message });

  const resolve = (node: unknown, level: number): Measured => {
    const measured = { node, weight: VALUE_WEIGHT, depth: 0 };
    if (isAlias(node)) {
      const anchored = anchors.get(node.source);
      weightLeft -= anchored?.weight ?? 0;
      if (!anchored)
        refuse(node, 'this alias (*name) has no anchor before it. Put quotes around a value that starts with *');
      else if (weightLeft < 0) refuse(node, 'the aliases (*name) up to here stand for too much text. Use fewer');
      else if (level + anchored.depth > depthMax)
        refuse(node, `with this alias, it is nested deeper than ${depthMax} levels`);
      return anchored ?? measured;
    }
    const take = (child: unknown): unknown => {
      const inner = resolve(child, level + 1);
      measured.weight += inner.weight;
      measured.depth = Math.max(measured.depth, inner.depth + 1);
      return inner.node;
    };
    if (isScalar(node) && typeof node.value === 'string') measured.weight += node.value.length;
    const takeKey = (typed: unknown): unknown => {
      const key = take(typed);
      // The parser would quote such a key, and again at each level of it, which doubles its length each time.
      if (isCollection(key))
        refuse(key, 'a list or a block stands where a key should. Put quotes around a value that starts with {');
      return key;
    };
    if (isCollection(node))
      node.items = node.items.map((item) =>
        isPair(item) ? Object.assign(item, { key: takeKey(item.key), value: take(item.value) }) : take(item),
      );
    if (isNode(node) && node.anchor) anchors.set(node.anchor, measured);
    return measured;
  };
  resolve(document.contents, 0);
  return fault;
}
