import { markdownTable } from '../bench/table.ts';
import type { SoakResult } from './soak.ts';
import { hasRun, isLeak } from './verdict.ts';

export function reportOf({ tallies, verdicts }: SoakResult): string {
  const load = tallies.map((tally) => [
    ...[tally.name, ...[tally.planned, tally.done, tally.failed].map(String)],
    hasRun(tally) ? 'ran' : 'FELL SHORT',
  ]);
  const gauges = verdicts.map(({ name, unit, middle, last, slack, cap, outcome }) => {
    const amount = (value: number): string =>
      `${value.toLocaleString('en', { maximumFractionDigits: unit === 'MiB' ? 1 : 0 })} ${unit}`.trim();
    const allowed = cap === undefined ? (slack === undefined ? '' : `+${amount(slack)}`) : amount(cap);
    return [name, amount(middle), amount(last), allowed, outcome];
  });
  return [
    markdownTable([['Load', 'Planned', 'Done', 'Failed', 'Result'], ...load], true),
    markdownTable([['Gauge', 'Middle third', 'Last third', 'Allowed', 'Result'], ...gauges], true),
    faultsOf({ tallies, verdicts }).join('\n') || 'The load ran, and every gauge is flat or within its cap.',
  ].join('\n\n');
}

export function faultsOf({ tallies, verdicts }: SoakResult): string[] {
  return [
    ...tallies
      .filter((tally) => !hasRun(tally))
      .map(({ name, done, planned, firstError = '' }) => `${name}: ${done} of ${planned} were done. ${firstError}`),
    ...verdicts.filter(isLeak).map(({ name, outcome }) => `${name}: ${outcome.toLowerCase()}.`),
  ];
}
