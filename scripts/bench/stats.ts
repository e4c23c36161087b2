/** The nearest-rank percentile: always a value that was measured. */
export function percentile(values: readonly number[], percent: number): number {
  const value = values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
  if (value === undefined) throw new Error('Nothing was measured.');
  return value;
}

export const median = (values: readonly number[]): number => percentile(values, 50);

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

/**
 * The median of each side's measurements. The sides take turns, and a different one goes first in each round,
 * so that a busy machine moves all alike. A tenth as many rounds come before them, to warm up.
 */
export async function interleave<Side extends string>(
  rounds: number,
  sides: readonly Side[],
  measure: (side: Side) => Promise<number>,
): Promise<Record<Side, number>> {
  const samples = sides.map((side) => ({ side, values: [] as number[] }));
  const warmUps = Math.ceil(rounds / 10);
  for (let round = 0; round < warmUps + rounds; round++) {
    const first = round % sides.length;
    for (const { side, values } of [...samples.slice(first), ...samples.slice(0, first)])
      values.push(await measure(side));
  }
  const medians = samples.map(({ side, values }) => [side, median(values.slice(warmUps))]);
  return Object.fromEntries(medians) as Record<Side, number>;
}
