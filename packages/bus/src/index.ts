export * from './connect.ts';
export { checkLogin } from './login.ts';
export * from './reply-route.ts';
export * from './request.ts';
export * from './rights.ts';
export * from './serve.ts';
export * from './stay-connected.ts';
export type { NatsConnection } from '@nats-io/transport-node';
