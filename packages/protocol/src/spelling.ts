import { distance } from 'fastest-levenshtein';

const simplify = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, '');
const lettersOf = (word: string): string => Array.from(simplify(word)).sort().join('');

/** The known word that `typed` was probably meant to be. */
export function likelyMeant(typed: string, known: readonly string[]): string | undefined {
  if (typed.length > 64) return undefined;
  return (
    known
      .map((word) => ({ word, edits: distance(simplify(typed), simplify(word)) }))
      // Two swapped letters count as two edits, which is too many for a short word.
      .filter(({ word, edits }) => edits <= (word.length > 4 || lettersOf(word) === lettersOf(typed) ? 2 : 1))
      .sort((a, b) => a.edits - b.edits)[0]?.word
  );
}
