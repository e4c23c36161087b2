import { percentile } from '../bench/stats.ts';
import type { Tally } from './drive.ts';

const DONE_SHARE_MIN = 0.9;

/** Something that is sampled. With neither `slack` nor `cap` it is only shown. */
export interface Gauge {
  name: string;
  unit: 'MiB' | 'KiB' | '';
  /** How much higher the last third may be, and still count as flat. */
  slack?: number;
  /** What the product promises never to keep more than. */
  cap?: number;
  /** The percentile that stands for a third. By default the median, so that neither a spike nor a dip decides. */
  percent?: number;
}

export type Reading = Gauge & { value: number };
export type Outcome = 'flat' | 'at its cap' | 'below its cap' | 'GROWS' | 'OVER ITS CAP' | '';
export type Verdict = Gauge & { middle: number; last: number; outcome: Outcome };

/** The first third is left for warming up. */
export function judge(gauge: Gauge, values: readonly number[]): Verdict {
  if (values.length < 3) throw new Error(`${gauge.name} has ${values.length} samples, and needs three.`);
  const third = Math.floor(values.length / 3);
  const levelOf = (part: readonly number[]): number => percentile(part, gauge.percent ?? 50);
  const [middle, last] = [levelOf(values.slice(-2 * third, -third)), levelOf(values.slice(-third))];
  return { ...gauge, middle, last, outcome: outcomeOf(gauge, middle, last) };
}

function outcomeOf({ slack, cap }: Gauge, middle: number, last: number): Outcome {
  if (cap !== undefined) return last > cap ? 'OVER ITS CAP' : last === cap ? 'at its cap' : 'below its cap';
  if (slack === undefined) return '';
  return last - middle > slack ? 'GROWS' : 'flat';
}

/** A gauge that a sample lacks stood at 0 then, as a folder does before it is made. */
export function judgeAll(samples: readonly (readonly Reading[])[]): Verdict[] {
  const gauges = new Map<string, Gauge>(samples.flat().map((reading) => [reading.name, reading]));
  const valuesOf = (name: string): number[] =>
    samples.map((sample) => sample.find((reading) => reading.name === name)?.value ?? 0);
  return [...gauges.values()].map((gauge) => judge(gauge, valuesOf(gauge.name)));
}

export const isLeak = ({ outcome }: Verdict): boolean => outcome === 'GROWS' || outcome === 'OVER ITS CAP';

/** Flat figures prove nothing unless the load ran. */
export const hasRun = ({ planned, done, failed }: Tally): boolean => failed === 0 && done >= planned * DONE_SHARE_MIN;
