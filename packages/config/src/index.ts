export * from './load.ts';
export * from './paths.ts';
export type * from './types.ts';
