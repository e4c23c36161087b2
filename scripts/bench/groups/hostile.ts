import type { Benchmark, Figure } from '../figure.ts';
import { hostileTexts, READERS } from '../hostile-texts.ts';

const CHARS = { small: 25_000, large: 250_000 };
const ROUNDS = 3;
/** Linear work gives 10 and quadratic work 100. The margin is for the garbage collector. */
const RATIO_MAX = 15;

/** Processor time for every hostile text, at two sizes. */
export const hostile: Benchmark = () => {
  const figures = Object.entries(READERS).map(([name, read]): Figure => {
    const bestMs = (chars: number): number => {
      const texts = hostileTexts(chars);
      return Math.min(...Array.from({ length: ROUNDS }, () => processorMs(() => texts.forEach((text) => read(text)))));
    };
    return {
      name: `${name}, hostile texts of 250,000 characters`,
      unit: 'ms',
      ours: bestMs(CHARS.large),
      baseline: { name: '25,000', value: bestMs(CHARS.small) },
      goal: { of: 'ratio', is: 'at most', limit: RATIO_MAX },
    };
  });
  return Promise.resolve(figures);
};

function processorMs(work: () => void): number {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}
