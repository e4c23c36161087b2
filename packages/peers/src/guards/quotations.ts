import { stripEscapes } from '@agent-cpr/redact';
import { fold } from './fold.ts';
import { bytesOf } from './parts.ts';

/** How many letters and digits in a row make a quotation: of any stretch, and of a whole line. */
export interface Strictness {
  stretch: number;
  line: number;
}

/** A private file, in the form in which it is searched. */
export interface PrivateText {
  letters: string;
  stretch: number;
  /** Those that are shorter than a stretch. */
  lines: string[];
}

const WHOLE_FILE_LETTERS_MIN = 8;
/** Fewer, as in a row of zeros, is no one's prose. */
const DISTINCT_LETTERS_MIN = 5;
const HASH_BASE = 16_777_619;
const BASE64_RUN = /[\w+/-]{16,}(?:(?:\r?\n|\\n)[\w+/-]+){0,5000}/g;

/** The letters and digits alone, line by line, so that case, spacing, Markdown and escaping make no difference. */
function linesOfLetters(text: string): string[] {
  const unescaped = text
    .replace(/\\+(?:u([\da-fA-F]{4})|([nrt]))?/g, (_, code?: string, letter?: string) =>
      code ? String.fromCharCode(parseInt(code, 16)) : letter === 'n' ? '\n' : '',
    )
    .replace(/(?:%[\da-f]{2}){1,1000}/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString())
    .replace(/&(?:amp|lt|gt|quot|apos|nbsp|#\w{1,6});|<\/?(?:br|p|b|i|em|strong|li|code) ?\/?>/gi, '');
  return (
    fold(unescaped.toUpperCase())
      .toUpperCase()
      .replace(/[^\p{L}\p{N}\n]/gu, '')
      // One of these says as much as several letters.
      .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, '$&$&')
      .split('\n')
  );
}

export function privateText(text: string, { stretch, line }: Strictness): PrivateText {
  const lines = linesOfLetters(text);
  const letters = lines.join('');
  const isTiny = line < stretch && letters.length >= WHOLE_FILE_LETTERS_MIN && letters.length < stretch;
  const short = lines.filter(({ length }) => length >= line && length < stretch);
  return { letters, stretch, lines: [...new Set(isTiny ? [letters, ...short] : short)] };
}

/** Returns a test of whether these texts, or any base64 in them, quote a private file. */
export function quotationFinder(texts: readonly string[]): (file: PrivateText) => boolean {
  const whole = texts.join('\n');
  // A run may start in the middle of a group of four.
  const decoded = [0, 1, 2, 3].map((shift) =>
    Array.from(whole.matchAll(BASE64_RUN), ([run]) => bytesOf(run.replaceAll('\\n', '').slice(shift))).join('\n'),
  );
  const letters = [...new Set([whole, stripEscapes(whole), ...decoded])]
    .map((text) => linesOfLetters(text).join(''))
    .join('\n');
  const hashesByWidth = new Map<number, Set<number>>();

  const shares = (other: string, width: number): boolean => {
    if (letters.length < width) return false;
    const hashes = hashesByWidth.get(width) ?? hashesOf(letters, width);
    hashesByWidth.set(width, hashes);
    return someWindow(other, width, (hash, start) => {
      if (!hashes.has(hash)) return false;
      const window = other.slice(start, start + width);
      if (!letters.includes(window)) return false;
      // Or each place in a long row of zeros would be compared.
      if (new Set(window).size < DISTINCT_LETTERS_MIN) hashes.delete(hash);
      return hashes.has(hash);
    });
  };
  return (file) => shares(file.letters, file.stretch) || file.lines.some((line) => shares(line, line.length));
}

function hashesOf(text: string, width: number): Set<number> {
  const hashes = new Set<number>();
  someWindow(text, width, (hash) => !hashes.add(hash));
  return hashes;
}

/** Visits each stretch of that width with its rolling hash, until `visit` returns true. */
function someWindow(text: string, width: number, visit: (hash: number, start: number) => boolean): boolean {
  let weight = 1;
  for (let count = 0; count < width; count++) weight = Math.imul(weight, HASH_BASE);
  for (let end = 0, hash = 0; end < text.length; end++) {
    const leaving = end < width ? 0 : Math.imul(text.charCodeAt(end - width), weight);
    hash = (Math.imul(hash, HASH_BASE) + text.charCodeAt(end) - leaving) | 0;
    if (end >= width - 1 && visit(hash, end - width + 1)) return true;
  }
  return false;
}
