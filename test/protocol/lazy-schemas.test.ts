import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { withLazySchemas } from '../../packages/protocol/src/lazy-schemas.ts';

test('a schema is built once, and only when it is read', () => {
  const [params, result] = [vi.fn(() => z.object({})), vi.fn(() => z.string())];
  const { ping } = withLazySchemas({ ping: { summary: 'Pings.', params, result } });
  expect([ping.summary, params.mock.calls.length]).toEqual(['Pings.', 0]);
  expect(ping.params).toBe(ping.params);
  expect([params.mock.calls.length, result.mock.calls.length]).toEqual([1, 0]);
});
