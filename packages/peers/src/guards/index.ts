export { defuse } from './defuse.ts';
export * from './frame.ts';
export * from './outbound.ts';
export * from './screen.ts';
export { redactorSource, type MessageRedactor } from './secrets.ts';
