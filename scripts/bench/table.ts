import { isMet, type Figure } from './figure.ts';

const HEADINGS = ['Figure', 'Ours', 'Baseline', 'Ratio', 'Goal', 'Result'];

/** An aligned table that is also Markdown. */
export function tableOf(figures: readonly Figure[]): string {
  const rows = figures.map(cellsOf);
  const widths = HEADINGS.map((_, column) => Math.max(...[HEADINGS, ...rows].map((row) => row[column]?.length ?? 0)));
  return [HEADINGS, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function cellsOf(figure: Figure): string[] {
  const { name, unit, ours, baseline, goal } = figure;
  const amount = (value: number, sign: 'auto' | 'always' = 'auto'): string =>
    `${value.toLocaleString('en', { maximumSignificantDigits: 3, signDisplay: sign })}${unit === '/s' || unit === '' ? '' : ' '}${unit}`;
  const compared = (theirs: number): string =>
    goal?.of === 'excess' ? amount(ours - theirs, 'always') : `${(ours / theirs).toFixed(2)}x`;
  const limit = goal && { ratio: `${goal.limit}x`, excess: amount(goal.limit, 'always'), value: amount(goal.limit) };
  return [
    name,
    amount(ours),
    baseline ? `${amount(baseline.value)}, ${baseline.name}` : '',
    baseline ? compared(baseline.value) : '',
    goal && limit ? `${goal.is} ${limit[goal.of]}` : '',
    goal ? (isMet(figure, goal) ? 'met' : 'MISSED') : '',
  ];
}
