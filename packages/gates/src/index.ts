export * from './describe.ts';
export * from './forge-outlet.ts';
export * from './from-file.ts';
export * from './gate.ts';
export * from './open.ts';
export * from './owned-file.ts';
export * from './settings.ts';
export * from './sudo.ts';
