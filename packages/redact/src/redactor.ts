import { stripEscapes } from './escapes.ts';
import { isSecretUnder, nameRisk } from './judge.ts';
import { knownSecretFinder } from './known.ts';
import { patternSpans } from './patterns.ts';
import { blankOut, REDACTED } from './spans.ts';

export const LINE_CHARS_MAX = 2000;
const DEPTH_MAX = 64;
/** Such keys give a reply its shape, so they stay even when someone's password is "status". */
const FIELD_NAME = /^[a-z]{1,10}(_[a-z]{1,10}){0,4}$/;

export interface Redactor {
  text: (text: string) => string;
  /** As `text`, across line ends. Each line is cut to length afterwards, so a cut never splits a secret. */
  lines: (lines: readonly string[]) => string[];
  /** A copy of JSON-like data with every string and key redacted. */
  value: <T>(value: T) => T;
}

export function createRedactor(knownSecrets: Iterable<string>): Redactor {
  const findKnown = knownSecretFinder(knownSecrets);

  const text = (raw: string): string => {
    const visible = stripEscapes(raw);
    const spans = findKnown(visible).concat(patternSpans(visible));
    return spans.length === 0 ? visible : blankOut(visible, spans);
  };

  const lines = (raw: readonly string[]): string[] => {
    const redacted = text(raw.join('\n')).split('\n');
    let next = 0;
    return raw.map((line) => capLine(redacted.slice(next, (next += line.split('\n').length)).join('\n')));
  };

  const copy = (value: unknown, name: string, ancestors: readonly object[]): unknown => {
    if (typeof value === 'string') return isSecretUnder(nameRisk(name), value) ? REDACTED : text(value);
    if (typeof value !== 'object' || value === null || value instanceof Date) return value;
    if (ancestors.length >= DEPTH_MAX || ancestors.includes(value) || ArrayBuffer.isView(value)) return REDACTED;
    const path = [...ancestors, value];
    if (Array.isArray(value)) return value.map((item) => copy(item, name, path));
    const entries: [string, unknown][] = Object.entries(value);
    if (value instanceof Error) entries.push(['message', value.message], ['stack', value.stack]);
    const fields = new Map<string, unknown>();
    for (const [key, item] of entries) {
      const shown = FIELD_NAME.test(key) ? key : text(key);
      fields.set(shown !== key && fields.has(shown) ? `${shown} ${fields.size + 1}` : shown, copy(item, key, path));
    }
    return Object.fromEntries(fields);
  };

  return { text, lines, value: <T>(value: T): T => copy(value, '', []) as T };
}

function capLine(line: string): string {
  if (line.length <= LINE_CHARS_MAX) return line;
  return `${line.slice(0, LINE_CHARS_MAX).replace(/[\ud800-\udbff]$/, '')}…`;
}
