import { normalKey } from '@agent-cpr/config';
import { yamlCutoff } from '@agent-cpr/files';
import { isRecord } from '@agent-cpr/protocol';
import { stripEscapes } from '@agent-cpr/redact';
import { parseDocument } from 'yaml';

const FRONT_MATTER = /^\s*(---|\+\+\+)[ \t]*\n((?:[^\n]*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|$)/;
const FIELD = /^[ \t]*([\w-]+)[ \t]*[:=](.*)$/gm;
const DEPTH_MAX = 16;
/** Longer front matter is read line by line. */
const YAML_CHARS_MAX = 16 * 1024;

export interface Markdown {
  /** The front matter's plain values, by key in lower case. */
  fields: Map<string, string>;
  body: string;
  /** How many lines of the file come before `body`. */
  linesBefore: number;
}

export function parseMarkdown(source: string): Markdown {
  const text = stripEscapes(source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
  const [block = '', , inner = ''] = FRONT_MATTER.exec(text) ?? [];
  const fields = new Map(fieldsOf(inner).map(([key, value]) => [normalKey(key), value.trim()]));
  // Two rules around a paragraph are no front matter.
  const front = fields.size > 0 || !inner.trim() ? block : '';
  return { fields, body: text.slice(front.length), linesBefore: front.split('\n').length - 1 };
}

function fieldsOf(block: string): [string, string][] {
  const value = yamlOf(block);
  if (isRecord(value))
    return Object.entries(value).map(([key, child]) => [key, typeof child === 'string' ? child : '']);
  // TOML, or YAML with a slip such as a colon in a title.
  return [...block.matchAll(FIELD)].map(([, key = '', typed = '']) => [
    key,
    typed.trim().replace(/^(["'])(.*)\1$/, '$2'),
  ]);
}

function yamlOf(block: string): unknown {
  if (block.length > YAML_CHARS_MAX || yamlCutoff(block, DEPTH_MAX) || /^[\w-]+[ \t]*=/m.test(block)) return undefined;
  const document = parseDocument(block, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
  try {
    return document.errors.length > 0 ? undefined : document.toJS();
  } catch {
    return undefined;
  }
}

export const isNo = (value: string | undefined): boolean => /^(false|no|off)$/i.test(value ?? '');
export const isYes = (value: string | undefined): boolean => /^(true|yes|on)$/i.test(value ?? '');
