import { getEventListeners, once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { childOf, withDeadline } from '@agent-cpr/proc';
import { expect, test } from 'vitest';

test('a deadline outlives a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const signal = withDeadline(new AbortController().signal, 200);
  const aborted = once(signal, 'abort');
  await new Promise(setImmediate);
  runInNewContext('gc')();
  await aborted;
  expect(signal.reason.name).toBe('TimeoutError');
});

test('a deadline gives way to the signal that it was made from', () => {
  const stop = new AbortController();
  const signal = withDeadline(stop.signal, 60_000);
  stop.abort('stopped');
  expect(signal.reason).toBe('stopped');
});

test('a child is aborted with its parent, and one that is done leaves nothing on it', () => {
  const parent = new AbortController();
  for (let count = 0; count < 100; count++) childOf(parent.signal).abort();
  expect([parent.signal.aborted, getEventListeners(parent.signal, 'abort')]).toEqual([false, []]);
  const early = childOf(parent.signal);
  parent.abort('stopped');
  expect([early, childOf(parent.signal)].map(({ signal }) => signal.reason)).toEqual(['stopped', 'stopped']);
});
