import type { Found } from '../core/types.ts';

export type Thresholds = Record<'warning' | 'critical', number>;

/** The message names the threshold that was passed, since the reading drifts from day to day. */
export function fullness(
  rule: string,
  subject: string,
  what: string,
  percent: number,
  thresholds: Thresholds,
): Found[] {
  const severity = (['critical', 'warning'] as const).find((level) => percent > thresholds[level]);
  return severity ? [{ rule, subject, severity, message: `Over ${thresholds[severity]}% of its ${what} used.` }] : [];
}
