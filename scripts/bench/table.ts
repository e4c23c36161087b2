import { isMet, type Figure } from './figure.ts';

const HEADINGS = ['Group', 'Figure', 'Ours', 'Baseline', 'Ratio', 'Goal', 'Result'];

/** A figure, and the group that measured it. */
export type Row = Figure & { group: string };

/** A Markdown table, as docs/performance.md has them. For a terminal, its columns are aligned. */
export function tableOf(figures: readonly Row[], isAligned: boolean = false): string {
  return markdownTable([HEADINGS, ...figures.map((figure) => [`\`${figure.group}\``, ...cellsOf(figure)])], isAligned);
}

/** The first row has the headings. */
export function markdownTable(rows: readonly [string[], ...string[][]], isAligned: boolean): string {
  const widths = rows[0].map((_, column) => (isAligned ? Math.max(...rows.map((row) => row[column]?.length ?? 0)) : 0));
  return rows
    .toSpliced(
      1,
      0,
      widths.map((width) => '---'.padEnd(width, '-')),
    )
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .map((line) => (isAligned ? line : line.replaceAll('  |', ' |')))
    .join('\n');
}

/** Two decimals, or as many as it takes not to look equal to a limit that it is not. */
function ratioOf(ratio: number, limit: number | undefined): string {
  const digits = [2, 3, 4].find((count) => ratio === limit || Number(ratio.toFixed(count)) !== limit);
  return `${ratio.toFixed(digits ?? 4)}x`;
}

function cellsOf(figure: Figure): string[] {
  const { name, unit, ours, baseline, goal } = figure;
  const amount = (value: number, sign: 'auto' | 'always' = 'auto'): string =>
    `${value.toLocaleString('en', { maximumSignificantDigits: 3, signDisplay: sign })}${['/s', '%', ''].includes(unit) ? '' : ' '}${unit}`;
  const compared = (theirs: number): string =>
    goal?.of === 'excess'
      ? amount(ours - theirs, 'always')
      : ratioOf(ours / theirs, goal?.of === 'ratio' ? goal.limit : undefined);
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
