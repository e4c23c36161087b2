import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { nearestFirst } from '../../packages/bus/src/nearest.ts';

test.each(['tls://127.0.0.1:4222', `nats://${hostname()}:4222`])('%s is tried before other hosts', (own) => {
  const servers = ['tls://a.example:4222', own, 'tls://b.example:4222'];
  const orders = Array.from({ length: 60 }, () => nearestFirst(servers));
  expect(new Set(orders.map(([first]) => first))).toEqual(new Set([own]));
  expect(new Set(orders.map(([, second]) => second)).size).toBe(2);
});
