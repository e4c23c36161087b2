export * from './api.ts';
export * from './owner-chat.ts';
export * from './send.ts';
export * from './show.ts';
export * from './turn.ts';
