export * from './cli.ts';
export * from './log-entries.ts';
export * from './records.ts';
