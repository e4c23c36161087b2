export * from './escapes.ts';
export * from './judge.ts';
export { knownSecretFinder } from './known.ts';
export * from './redactor.ts';
export { blankOut, REDACTED, type Span } from './spans.ts';
export { patternSpans, secretsInText } from './patterns.ts';
export * from './variables.ts';
