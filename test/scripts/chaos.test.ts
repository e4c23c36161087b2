import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scheduleOf, targetsOf } from '../../scripts/chaos/schedule.ts';

test('a seed fixes the schedule, and a longer night begins like a shorter one', () => {
  expect(scheduleOf(7, 50).slice(0, 20)).toEqual(scheduleOf(7, 20));
  expect(scheduleOf(8, 20)).not.toEqual(scheduleOf(7, 20));
});

test('a long night has every kind of fault', () => {
  expect(new Set(scheduleOf(1, 500).map(({ kind }) => kind)).size).toBe(13);
});

test('no two faults hold one thing at a time', () => {
  fc.assert(
    fc.property(fc.integer(), (seed) => {
      const freeAtMs = new Map<string, number>();
      for (const fault of scheduleOf(seed, 100))
        for (const target of targetsOf(fault)) {
          expect(fault.atMs).toBeGreaterThan(freeAtMs.get(target) ?? -1);
          freeAtMs.set(target, fault.atMs + fault.lastsMs);
        }
    }),
    { numRuns: 20 },
  );
});
