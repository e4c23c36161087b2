export * from './errors.ts';
export type * from './forge.ts';
export * from './gitea/gitea.ts';
export type { ForgeAccess } from './http.ts';
export * from './names.ts';
export * from './text.ts';
