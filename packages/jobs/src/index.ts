export * from './placeholder.ts';
