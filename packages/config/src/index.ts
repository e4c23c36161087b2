export * from './load.ts';
export * from './paths.ts';
export type { PeerSettings } from './peers.ts';
export type { Target } from './targets.ts';
export type * from './types.ts';
