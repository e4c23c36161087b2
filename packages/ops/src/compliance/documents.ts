import { yamlCutoff } from '@agent-cpr/files';
import { isRecord } from '@agent-cpr/protocol';
import { isScalar, parseAllDocuments, visit, type Document } from 'yaml';

export const YAML_BYTES_MAX = 512 * 1024;
const DEPTH_MAX = 64;
const ALIASES_MAX = 2000;
const PARTS_MAX = 125_000;

export type Path = (string | number)[];

export interface ParsedFile {
  documents: Document.Parsed[];
  /** Of each document, with aliases and merge keys resolved. */
  values: unknown[];
}

/** Undefined for what is not plain YAML within the limits, such as a Helm template. */
export function parseFile(source: string): ParsedFile | undefined {
  if (source.length > YAML_BYTES_MAX || yamlCutoff(source, DEPTH_MAX, PARTS_MAX)) return undefined;
  const documents = [
    ...parseAllDocuments(source, { merge: true, uniqueKeys: false, keepSourceTokens: true, logLevel: 'silent' }),
  ];
  if (!documents.every(isSound)) return undefined;
  try {
    return { documents, values: documents.map((one): unknown => one.toJS({ maxAliasCount: ALIASES_MAX })) };
  } catch {
    return undefined;
  }
}

/** The parser's own check of keys, and its search for each alias, take quadratic time. */
function isSound(document: Document.Parsed): boolean {
  let [aliases, repeatedKeys] = [0, 0];
  visit(document, {
    Alias: () => void (aliases += 1),
    Map(_, { items }) {
      const keys = items.map(({ key }) => (isScalar(key) ? key.value : key));
      repeatedKeys += keys.length - new Set(keys).size;
    },
  });
  return document.errors.length === 0 && aliases <= ALIASES_MAX && repeatedKeys === 0;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, key) => {
    const hasIt = (isRecord(value) || Array.isArray(value)) && Object.hasOwn(value, key);
    return hasIt ? (value as Record<string, unknown>)[key] : undefined;
  }, root);
}

export function textAt(root: unknown, ...path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === 'string' ? value : undefined;
}

export function listAt(root: unknown, ...path: Path): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}
