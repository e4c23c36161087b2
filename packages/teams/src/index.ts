export { installTools, type InstalledTools } from './a2a/install.ts';
export * from './repo/index.ts';
export * from './bus/wire.ts';
export * from './session/index.ts';
