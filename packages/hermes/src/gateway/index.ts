export * from './cli.ts';
export * from './records.ts';
