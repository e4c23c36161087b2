import { decodeString } from 'micromark-util-decode-string';
import type { Fault } from './refusal.ts';

/** A line as a reader sees it: without Markdown's escapes, entities and invisible characters. */
export function unescaped(line: string): string {
  return decodeString(line)
    .replace(/\p{Cf}/gu, '')
    .replace(/[\r\n]/g, ' ');
}

/** Judges each line as typed, unescaped, and without the marks that could split a word. */
export function faultsByLine(text: string, judge: (line: string) => string | undefined): Fault[] {
  return text.split('\n').flatMap((typed, index) => {
    const plain = unescaped(typed);
    const readings = new Set([typed, plain, plain.replace(/[*`~]|<[^<>]{0,100}>/g, '')]);
    const what = [...readings].map(judge).find(Boolean);
    return what ? [{ line: index + 1, what }] : [];
  });
}
