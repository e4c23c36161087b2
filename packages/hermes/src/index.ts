export * from './chat/index.ts';
export * from './config/index.ts';
export * from './gateway/index.ts';
export * from './kanban/index.ts';
export * from './mcp/index.ts';
export * from './sessions/index.ts';
