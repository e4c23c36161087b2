export * from './deliver.ts';
export type { Notice } from './notice.ts';
export * from './outbox.ts';
