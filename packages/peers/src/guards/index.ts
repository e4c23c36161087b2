export { defuse } from './defuse.ts';
export * from './frame.ts';
export * from './outbound.ts';
export type { Outbound } from './parts.ts';
export * from './screen.ts';
export { redactorSource, type MessageRedactor } from './secrets.ts';
