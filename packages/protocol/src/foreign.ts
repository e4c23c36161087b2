// For values that another program wrote, and that may be of any size.

/** A long text without its longest words, and then without its end. No word is cut: no redactor knows half a secret. */
export function shortened(text: string, charsMax: number): string {
  if (text.length <= charsMax) return text;
  const words = text.replace(/(?<!\S)\S{200,}/g, '…');
  if (words.length <= charsMax) return words;
  const start = words.slice(0, charsMax);
  return `${start.slice(0, start.search(/\s\S*$/) + 1)}…`;
}

/** A place in a document, such as results.0.name. */
export function dottedPath(path: readonly PropertyKey[]): string {
  return path.map((key) => shortened(String(key), 80)).join('.');
}
