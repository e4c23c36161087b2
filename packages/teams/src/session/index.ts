export * from './claims.ts';
export * from './decide.ts';
export * from './kit-template.ts';
export * from './kit.ts';
export * from './limits.ts';
export * from './outcome.ts';
