export * from './append.ts';
export * from './disk.ts';
export * from './json-lines.ts';
export { letReadsBlock } from './open.ts';
export * from './read.ts';
export * from './record-file.ts';
export * from './write.ts';
export * from './yaml-cutoff.ts';
