import { readFileSync, writeFileSync } from 'node:fs';

/** esbuild escapes strings but not regular expressions, and one wide character makes V8 keep two bytes for each. */
export function toAscii(source: string): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // A backslash is taken with what follows it, so that it cannot come to escape the new one.
  return source.replace(/\\?([\u0080-\uffff])|\\\\/g, (found, wide?: string) => (wide ? escape(wide) : found));
}

export function rewriteAsAscii(file: string): void {
  writeFileSync(file, toAscii(readFileSync(file, 'utf8')));
}
