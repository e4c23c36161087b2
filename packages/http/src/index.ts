export * from './listen.ts';
export * from './read-body.ts';
export * from './request.ts';
export * from './responses.ts';
export * from './retry-after.ts';
export * from './sender.ts';
export * from './throttles.ts';
