import { yamlCutoff } from '@agent-cpr/files';
import { isRecord } from '@agent-cpr/protocol';
import { parseAllDocuments, type Document } from 'yaml';

export const YAML_BYTES_MAX = 512 * 1024;
const DEPTH_MAX = 64;
const ALIASES_MAX = 2000;

export type Path = (string | number)[];

export interface ParsedFile {
  documents: Document.Parsed[];
  /** Of each document, with aliases and merge keys resolved. */
  values: unknown[];
}

/** Undefined for what is not plain YAML within the limits, such as a Helm template. */
export function parseFile(source: string): ParsedFile | undefined {
  if (source.length > YAML_BYTES_MAX || yamlCutoff(source, DEPTH_MAX)) return undefined;
  const documents = [...parseAllDocuments(source, { merge: true, keepSourceTokens: true, logLevel: 'silent' })];
  if (documents.some(({ errors }) => errors.length > 0)) return undefined;
  try {
    return { documents, values: documents.map((one): unknown => one.toJS({ maxAliasCount: ALIASES_MAX })) };
  } catch {
    return undefined;
  }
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
