import type { Lab } from './lab.ts';

export interface Goal {
  /** Ours divided by the baseline, ours minus the baseline, or ours alone. */
  of: 'ratio' | 'excess' | 'value';
  is: 'at most' | 'at least' | 'below' | 'above';
  limit: number;
}

/** One row of the table. Without a goal it is there for comparison only. */
export interface Figure {
  name: string;
  unit: 'ms' | 's' | 'MiB' | '/s' | '%' | '';
  ours: number;
  baseline?: { name: string; value: number };
  goal?: Goal;
}

/** Measures some figures. Whatever it starts or writes through the lab is removed afterwards. */
export type Benchmark = (lab: Lab) => Promise<Figure[]>;

export function isMet({ ours, baseline }: Figure, { of, is, limit }: Goal): boolean {
  const theirs = baseline?.value ?? Number.NaN;
  const judged = { ratio: ours / theirs, excess: ours - theirs, value: ours }[of];
  return { 'at most': judged <= limit, 'at least': judged >= limit, below: judged < limit, above: judged > limit }[is];
}
