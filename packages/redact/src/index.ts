export * from './escapes.ts';
export * from './judge.ts';
export { knownSecretFinder } from './known.ts';
export * from './redactor.ts';
export { REDACTED } from './spans.ts';
export { secretsInText } from './patterns.ts';
export * from './variables.ts';
