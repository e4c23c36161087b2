import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { parseHermesYaml, withDotenvLines, withoutDotenvLines } from '@agent-cpr/hermes';
import { MeshError } from '@agent-cpr/protocol';
import { ConfigEdit } from '../../mesh/config-edit.ts';
import type { Addition, FileChange } from './detail.ts';

// The move only ever adds to a file. So taking out what was added undoes it, whatever else has changed since.

export type Edit = { file: string } & (
  { format: 'dotenv'; lines: string[] } | { format: 'hermes' | 'cpr'; additions: Addition[] }
);

export const digestOf = (content: Uint8Array | string): string => createHash('sha256').update(content).digest('hex');

export function withEdit(before: Uint8Array | undefined, edit: Edit): { bytes: Buffer; added: FileChange['added'] } {
  if (edit.format === 'dotenv')
    return {
      bytes: withDotenvLines(before ?? Buffer.of(), edit.lines),
      added: { format: 'dotenv', line_digests: edit.lines.map(digestOf) },
    };
  const yaml = openYaml(edit.file, edit.format, before);
  if (edit.format === 'hermes' && yaml.get(['<<']) !== undefined)
    throw new MeshError('config', `${edit.file} merges a block into its top level, which cpr does not edit.`, {
      nextStep: 'Write that block out in full.',
    });
  const additions = edit.additions.map((addition) => {
    const depth = pathsTo(addition.keys).filter((keys) => yaml.get(keys) !== undefined).length;
    if ('item' in addition) yaml.addItem(addition.keys, addition.item);
    else yaml.set(addition.keys, addition.value);
    return { addition, depth };
  });
  return { bytes: bytesOf(yaml, edit.format), added: { format: edit.format, additions } };
}

/** `kept` names the keys that were added and now have another value, which is the user's. */
export function withoutChange(now: Uint8Array, { file, added }: FileChange): { bytes: Uint8Array; kept: string[] } {
  if (added.format === 'dotenv') {
    const tests = added.line_digests.map((digest) => (line: string) => digestOf(line) === digest);
    return { bytes: withoutDotenvLines(now, tests), kept: [] };
  }
  const yaml = openYaml(file, added.format, now);
  const kept: string[] = [];
  let isChanged = false;
  for (const { addition, depth } of added.additions.toReversed()) {
    const { keys } = addition;
    const isRemoved =
      'item' in addition
        ? yaml.removeItem(keys, addition.item)
        : isDeepStrictEqual(yaml.get(keys), addition.value) && yaml.remove(keys);
    if (isRemoved) {
      isChanged = true;
      for (const made of pathsTo(keys).slice(depth).reverse()) if (isHollow(yaml.get(made))) yaml.remove(made);
    } else if ('value' in addition && yaml.has(keys)) kept.push(keys.join('.'));
  }
  return { bytes: isChanged ? bytesOf(yaml, added.format) : now, kept };
}

/** [a], [a, b], and so on. */
const pathsTo = (keys: readonly string[]): string[][] => keys.map((_, index) => keys.slice(0, index + 1));

const isHollow = (value: unknown): boolean => isDeepStrictEqual(value, {}) || isDeepStrictEqual(value, []);

function openYaml(file: string, format: 'hermes' | 'cpr', bytes: Uint8Array | undefined): ConfigEdit {
  if (bytes && !isUtf8(bytes))
    throw new MeshError('config', `${file} is not UTF-8.`, { nextStep: 'Save it as UTF-8.' });
  const yaml = new ConfigEdit(file, bytes, { hasExactKeys: format === 'hermes' });
  // Throws for a file with a fault, in which a key that is there may not be found.
  yaml.text();
  return yaml;
}

function bytesOf(yaml: ConfigEdit, format: 'hermes' | 'cpr'): Buffer {
  const text = yaml.text();
  const fault = format === 'hermes' ? parseHermesYaml(text.replace(/^\ufeff/, '')).fault : undefined;
  if (!fault) return Buffer.from(text);
  throw new MeshError('config', `Hermes could not read ${yaml.path} once edited: it ${fault.reason}.`, {
    nextStep: 'Make the changes by hand, as docs/adopt-plugin.md lists them.',
  });
}
