export * from './install/install.ts';
export * from './install/uninstall.ts';
export * from './nats-server.ts';
export * from './up/up.ts';
