export * from './core/agents.ts';
export * from './core/settings.ts';
export type * from './core/types.ts';
