export * from './remote/index.ts';
export * from './settings/load.ts';
export * from './guards/index.ts';
export * from './conversations/index.ts';
