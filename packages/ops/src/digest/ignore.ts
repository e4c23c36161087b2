import type { Source } from '../core/types.ts';

/** `*` stands for any text, and letter case does not count. */
export function matchesPattern(pattern: string, subject: string): boolean {
  const [first = '', ...pieces] = pattern.toLowerCase().split('*');
  const text = subject.toLowerCase();
  const last = pieces.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const start = text.indexOf(piece, at);
    if (start < 0) return false;
    at = start + piece.length;
  }
  return text.slice(at).endsWith(last);
}

/** Leaves out findings by their subject. A source's failures always show. */
export function ignoring(patterns: string[], source: Source): Source {
  return {
    ...source,
    async collect(context) {
      const collected = await source.collect(context);
      const found = collected.found.filter(({ subject }) => !patterns.some((one) => matchesPattern(one, subject)));
      return { ...collected, found };
    },
  };
}
