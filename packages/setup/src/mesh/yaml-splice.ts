import { isDeepStrictEqual } from 'node:util';
import { Document, isCollection, isMap, isNode, isScalar, Pair, parseDocument, YAMLMap, type Node } from 'yaml';

const LAYOUT = { lineWidth: 0, flowCollectionPadding: false, verifyAliasOrder: false };

interface Splice {
  start: number;
  end: number;
  text: string;
}

/** In the failsafe schema every value is text, so 0123 is written back as 0123. Hermes lets a key stand twice. */
export const parseAsText = (source: string): Document =>
  parseDocument(source, { schema: 'failsafe', uniqueKeys: false });

/** The text of `edited`, in which each entry that did not change stays as `source` has it. */
export function spliced(source: string, edited: Document): string {
  const whole = edited.toString(LAYOUT);
  let text = source.endsWith('\n') ? source : `${source}\n`;
  const splices = splicesFor(text, parseAsText(text).contents, edited.contents);
  if (!splices) return whole;
  for (const splice of splices.reverse()) text = text.slice(0, splice.start) + splice.text + text.slice(splice.end);
  // A layout that lines cannot be cut from is written anew.
  const result = parseAsText(text);
  const isRight = result.errors.length === 0 && isDeepStrictEqual(plainOf(result.contents), plainOf(edited.contents));
  return isRight ? text : whole;
}

export const plainOf = (node: unknown): unknown => JSON.parse(JSON.stringify(node ?? null));

/** In the order of the text. Undefined unless both are blocks with an entry to a line. */
function splicesFor(source: string, before: unknown, after: unknown): Splice[] | undefined {
  if (!isMap(before) || !isMap(after) || before.flow || after.items.length === 0) return undefined;
  const splices: Splice[] = [];
  let [margin, end] = ['', 0];
  for (const pair of before.items) {
    const [keyStart = 0, keyEnd = 0] = (pair.key as Node | null)?.range ?? [];
    const twin = twinOf(pair, before, after);
    const isChanged = twin !== undefined && !isDeepStrictEqual(plainOf(pair.value), plainOf(twin.value));
    // The comments below a value count as its own, and go only where they are written anew with it.
    const isEmpty = isScalar(pair.value) && pair.value.source === '';
    const range = isEmpty && !isChanged ? undefined : (pair.value as Node | null)?.range;
    const valueEnd = range?.[isScalar(pair.value) && isChanged ? 2 : 1] ?? keyEnd;
    const start = source.lastIndexOf('\n', keyStart) + 1;
    margin = ' '.repeat(keyStart - start);
    end = source.indexOf('\n', source.slice(0, valueEnd).trimEnd().length) + 1;
    if (!twin) splices.push({ start, end, text: '' });
    else if (isChanged) {
      const anew = (): Splice[] => [{ start, end, text: linesOf(withoutCommentsBelow(twin, pair), margin) }];
      splices.push(...(splicesFor(source, pair.value, twin.value) ?? anew()));
    }
  }
  const added = after.items.filter((pair) => !twinOf(pair, after, before));
  return [...splices, { start: end, end, text: added.map((pair) => linesOf(pair, margin)).join('') }];
}

/** The entry of `other` with the same key and, where a key stands twice, the same rank. */
function twinOf(pair: Pair, own: YAMLMap, other: YAMLMap): Pair | undefined {
  const namesakes = ({ items }: YAMLMap): Pair[] => items.filter(({ key }) => String(key) === String(pair.key));
  return namesakes(other)[namesakes(own).indexOf(pair)];
}

/** The comments below a block lie outside its range, so they stay in the text. */
function withoutCommentsBelow(pair: Pair, old: Pair): Pair {
  const isBlock = isCollection(old.value) && !old.value.flow;
  return isBlock && isNode(pair.value)
    ? new Pair(pair.key, Object.assign(pair.value.clone(), { comment: null }))
    : pair;
}

function linesOf({ key, value }: Pair, margin: string): string {
  const document = new Document(undefined, { schema: 'failsafe' });
  // A new key, since the comment above the old one stays in the text.
  document.contents = Object.assign(new YAMLMap(), { items: [new Pair(document.createNode(String(key)), value)] });
  return document.toString(LAYOUT).replace(/^(?=.)/gm, margin);
}
