export * from './lifetime.ts';
export * from './link.ts';
export * from './log.ts';
export * from './throttle.ts';
export * from './service.ts';
