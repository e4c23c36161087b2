export * from './calls.ts';
export * from './job.ts';
export * from './permissions.ts';
export * from './run.ts';
export * from './subjects.ts';
export * from './views.ts';
export * from './worker.ts';
