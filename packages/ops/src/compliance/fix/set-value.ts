import { isDeepStrictEqual } from 'node:util';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import { isAlias, isCollection, isMap, isScalar, isSeq, type Document, type Pair, type YAMLMap } from 'yaml';
import { parseFile, valueAt, type ParsedFile, type Path } from '../documents.ts';
import { copyOf, freshWith, type Fresh, type Value } from './fresh.ts';
import { append, replaceInline, replaceValue, type Collection } from './splice.ts';

export interface Setting {
  /** It starts with the number of the document. The index after a list's last adds to it. */
  path: Path;
  value: Value;
}

export const refusal = (reason: string): MeshError =>
  new MeshError('failed', reason, { nextStep: 'Make this change by hand.' });

export function parseOrRefuse(source: string): ParsedFile {
  const parsed = parseFile(source);
  if (!parsed) throw refusal('It is not plain, valid YAML of up to 512 KiB.');
  return parsed;
}

/** The text with one value set and all else as it was. The result is parsed again to prove that. */
export function setValue(source: string, { path, value }: Setting): string {
  const { documents, values } = parseOrRefuse(source);
  if (isDeepStrictEqual(valueAt(values, path), value)) return source;
  const document = documents[Number(path[0])];
  if (!document || !isMap(document.contents)) throw refusal('It is not a block of keys.');
  const edited = edit({ source, document, value }, document.contents, path.slice(1));
  const after = parseFile(edited)?.values;
  if (isDeepStrictEqual(after, withValue(values, path, value))) return edited;
  throw refusal(
    isDeepStrictEqual(valueAt(after, path), value)
      ? `Setting ${path.slice(1).join('.')} would change other values too, which may share it through an anchor.`
      : `Its layout does not let ${path.slice(1).join('.')} be set safely.`,
  );
}

/** Copies along the path, so that what shared a value through an alias keeps the old one. */
function withValue(root: unknown, [key, ...rest]: Path, value: Value): unknown {
  if (key === undefined) return value;
  const child = withValue(valueAt(root, [key]), rest, value);
  if (typeof key === 'number') return (Array.isArray(root) ? root : []).toSpliced(key, 1, child);
  return { ...(isRecord(root) ? root : {}), [key]: child };
}

interface Job {
  source: string;
  document: Document;
  value: Value;
}

const pairIn = (map: YAMLMap, key: unknown): Pair | undefined =>
  map.items.find((pair) => isScalar(pair.key) && pair.key.source === key);

function edit(job: Job, collection: Collection, [key = '', ...rest]: Path): string {
  const { source, value } = job;
  if (isSeq(collection)) {
    const item = collection.items[Number(key)];
    if (item === undefined) return append(source, collection, [freshWith(undefined, rest, value)]);
    if (isCollection(item) && rest.length > 0) return edit(job, item, rest);
    return replaceInline(source, item, overriding(job, item, rest));
  }
  const pair = pairIn(collection, key);
  if (!pair) {
    const fresh = overriding(job, lookUp(job.document, collection, key), rest);
    return append(source, collection, new Map([[String(key), fresh]]));
  }
  if (isCollection(pair.value) && rest.length > 0) return edit(job, pair.value, rest);
  return replaceValue(source, collection, pair, overriding(job, pair.value, rest));
}

const resolved = (document: Document, node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);

/** The node of a key, be it the map's own or merged into it. */
function lookUp(document: Document, map: unknown, key: unknown): unknown {
  if (!isMap(map)) return undefined;
  const own = pairIn(map, key);
  if (own) return own.value;
  const merged = resolved(document, pairIn(map, '<<')?.value);
  return (isSeq(merged) ? merged.items : [merged])
    .map((parent) => lookUp(document, resolved(document, parent), key))
    .find((node) => node !== undefined);
}

/** A value of its own in place of a shared one. A block with an anchor is merged in; any other has to be copied. */
function overriding(job: Job, node: unknown, path: Path): Fresh {
  const shared = resolved(job.document, node);
  const [key, ...rest] = path;
  if (key === undefined || !isMap(shared)) return freshWith(copyOf(job.source, shared), path, job.value);
  const base = shared.anchor ? new Map([['<<', `*${shared.anchor}`]]) : copyOf(job.source, shared);
  const entries = new Map<string, Fresh>(base instanceof Map ? base : []);
  return entries.set(String(key), overriding(job, lookUp(job.document, shared, key), rest));
}
