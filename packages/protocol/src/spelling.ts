import { distance } from 'fastest-levenshtein';

const simplify = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, '');

/** The known word that `typed` was probably meant to be. */
export function likelyMeant(typed: string, known: readonly string[]): string | undefined {
  if (typed.length > 64) return undefined;
  return known
    .map((word) => ({ word, edits: distance(simplify(typed), simplify(word)) }))
    .filter(({ word, edits }) => edits <= (word.length > 4 ? 2 : 1))
    .sort((a, b) => a.edits - b.edits)[0]?.word;
}
