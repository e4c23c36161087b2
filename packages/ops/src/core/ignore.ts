import { fitsAny } from '@agent-cpr/protocol';

/** Gives a test of whether a subject matches a pattern, in any letter case. `*` stands for any text. */
export function ignoreTest(patterns: readonly string[]): (subject: string) => boolean {
  const lowered = patterns.map((pattern) => pattern.toLowerCase());
  return (subject) => fitsAny(subject.toLowerCase(), lowered);
}
