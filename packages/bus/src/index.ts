export * from './connect.ts';
export * from './request.ts';
export * from './rights.ts';
export * from './serve.ts';
export type { NatsConnection } from '@nats-io/transport-node';
