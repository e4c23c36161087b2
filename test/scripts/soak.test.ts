import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readingsOf } from '../../scripts/soak/disk.ts';
import { drive } from '../../scripts/soak/drive.ts';
import { faultsOf, reportOf } from '../../scripts/soak/report.ts';
import { hasRun, judge, judgeAll, type Gauge } from '../../scripts/soak/verdict.ts';

const HEAP: Gauge = { name: 'heap', unit: 'KiB', slack: 10 };
const series = (valueAt: (index: number) => number) => Array.from({ length: 90 }, (_, index) => valueAt(index));

test.for<[string, (index: number) => number, string]>([
  ['a steady leak', (index) => 500 + index, 'GROWS'],
  ['a leak that starts late', (index) => 500 + Math.max(0, index - 60), 'GROWS'],
  ['a leak under a sawtooth', (index) => index + (index % 5) * 100, 'GROWS'],
  ['a warm-up', (index) => Math.min(index, 30) * 100, 'flat'],
  ['a sawtooth', (index) => (index % 5) * 100, 'flat'],
  ['a spike at the end', (index) => (index > 85 ? 9000 : 500), 'flat'],
  ['a fall', (index) => 500 - index, 'flat'],
])('%s is judged as such', ([, valueAt, outcome]) => {
  expect(judge(HEAP, series(valueAt)).outcome).toBe(outcome);
});

test('a line grows exactly when it rises by more than the slack in a third of the time', () => {
  fc.assert(
    fc.property(fc.nat(1e6), fc.integer({ min: -50, max: 50 }), fc.nat(1500), (start, slope, slack) => {
      const values = series((index) => start + slope * index);
      expect(judge({ ...HEAP, slack }, values).outcome).toBe(30 * slope > slack ? 'GROWS' : 'flat');
    }),
  );
});

test.for<[number, string]>([
  [99, 'below its cap'],
  [100, 'at its cap'],
  [101, 'OVER ITS CAP'],
])('a store that levels off at %i of 100 is %s', ([top, outcome]) => {
  const values = series((index) => Math.min(2 * index, top));
  expect(judge({ name: 'outputs', unit: '', cap: 100 }, values).outcome).toBe(outcome);
});

test('memory that swings between two levels is judged by the higher', () => {
  const swinging = series((index) => (index % 30 < (index < 60 ? 10 : 20) ? 100 : 84));
  const outcomes = [swinging, swinging.map((value, index) => value + index)].map(
    (values) => judge({ ...HEAP, percent: 90 }, values).outcome,
  );
  expect(outcomes).toEqual(['flat', 'GROWS']);
});

test('too few samples give no verdict', () => {
  expect(() => judge(HEAP, [1, 2])).toThrow('needs three');
});

test('files that pile up where no cap is known fail the soak, and those under a cap do not', () => {
  const faultsWith = (folder: string) => {
    const files = (count: number) => Array.from({ length: count }, (_, n) => ({ path: `${folder}/${n}`, bytes: 1 }));
    return faultsOf({ tallies: [], verdicts: judgeAll(series((n) => n).map((n) => readingsOf('rune', files(n)))) });
  };
  expect(faultsWith('worker/context')).toEqual(['rune: other files: grows.']);
  expect(faultsWith('output/watch')).toEqual([]);
});

test('load that failed or fell short fails the soak, and the report says why', async () => {
  const act = async (turn: number) => {
    if (turn === 0) throw new Error('No answer.');
  };
  const tally = await drive({ name: 'pings', everyMs: 60_000, act }, 60_000);
  expect(reportOf({ tallies: [tally], verdicts: [] })).toMatch(/FELL SHORT[^]*pings: 0 of 1 were done. No answer.$/);
  const ran = (done: number, failed = 0) => hasRun({ name: 'pings', planned: 100, done, failed });
  expect([ran(90), ran(89), ran(99, 1)]).toEqual([true, false, false]);
});
