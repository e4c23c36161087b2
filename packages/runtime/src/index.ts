export * from './lifetime.ts';
export * from './link.ts';
export * from './local-halt.ts';
export * from './log.ts';
export * from './throttle.ts';
export * from './service.ts';
