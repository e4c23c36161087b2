import { expect, test } from 'vitest';
import { isMet, type Goal } from '../../scripts/bench/figure.ts';
import { interleave, percentile } from '../../scripts/bench/stats.ts';
import { tableOf, type Row } from '../../scripts/bench/table.ts';

const figure: Row = { group: 'ping', name: 'trip', unit: 'ms', ours: 6, baseline: { name: 'echo', value: 4 } };

test.for<[Goal, boolean]>([
  [{ of: 'ratio', is: 'at most', limit: 1.5 }, true],
  [{ of: 'ratio', is: 'below', limit: 1.5 }, false],
  [{ of: 'excess', is: 'at least', limit: 2 }, true],
  [{ of: 'excess', is: 'above', limit: 2 }, false],
  [{ of: 'value', is: 'below', limit: 5 }, false],
])('the goal %j is judged exactly, and the table says so', ([goal, met]) => {
  expect(isMet(figure, goal)).toBe(met);
  expect(tableOf([{ ...figure, goal }])).toMatch(met ? /\| met +\|$/ : /\| MISSED \|$/);
});

test('a row is printed as the manual has it, and a near miss does not round to its goal', () => {
  const near: Row = { ...figure, ours: 1.596, goal: { of: 'ratio', is: 'at least', limit: 0.4 } };
  expect(tableOf([near, figure]).split('\n').slice(1)).toEqual([
    '| --- | --- | --- | --- | --- | --- | --- |',
    '| `ping` | trip | 1.6 ms | 4 ms, echo | 0.399x | at least 0.4x | MISSED |',
    '| `ping` | trip | 6 ms | 4 ms, echo | 1.50x | | |',
  ]);
  expect(
    new Set(
      tableOf([near, figure], true)
        .split('\n')
        .map((line) => line.length),
    ).size,
  ).toBe(1);
});

test('a comparison without a baseline is never met', () => {
  expect(isMet({ ...figure, baseline: undefined }, { of: 'ratio', is: 'at most', limit: 9 })).toBe(false);
});

test('a percentile is the nearest rank, and there is none of nothing', () => {
  const values = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect([50, 99, 100].map((percent) => percentile(values, percent))).toEqual([100, 198, 200]);
  expect(() => percentile([], 50)).toThrow('Nothing was measured');
});

test('sides take turns to go first, and the warm-up is left out', async () => {
  const order: string[] = [];
  const medians = await interleave(3, ['a', 'b'], async (side) => order.push(side));
  expect(order.join('')).toBe('abbaabba');
  expect(medians).toEqual({ a: 5, b: 6 });
});
