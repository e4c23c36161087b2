export * from './load.ts';
export * from './paths.ts';
export type { PeerSettings } from './peers.ts';
export type { Target } from './target-kinds.ts';
export { secretsOfTarget } from './target-secrets.ts';
export type * from './types.ts';
