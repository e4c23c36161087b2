export * from './limits.ts';
export * from './listen.ts';
export * from './sender.ts';
export * from './wire.ts';
