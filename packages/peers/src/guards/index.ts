export { defuse } from './defuse.ts';
export { framePeerTurn, PRIVACY_WARNING } from './frame.ts';
export * from './outbound.ts';
export type { Outbound } from './parts.ts';
export * from './screen.ts';
export { redactorSource, type MessageRedactor } from './secrets.ts';
