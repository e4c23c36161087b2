export * from './markdown.ts';
export * from './plugin-folder.ts';
export * from './plugin-import.ts';
export * from './plugin-records.ts';
export * from './transcript.ts';
