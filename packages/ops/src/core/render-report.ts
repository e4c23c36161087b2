import { OPS_LIMITS, type Ack, type OpsFinding } from '@agent-cpr/calls';
import { counted } from '@agent-cpr/protocol';

const MARGIN_CHARS = 3000;
/** Open findings may take the rest. */
const SIDE_TABLE_CHARS = 8000;
const ORDER_MARKS = /[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

export interface ReportContent {
  title: string;
  open: readonly OpsFinding[];
  acknowledged: readonly (OpsFinding & { ack: Ack })[];
  fixed: readonly OpsFinding[];
  checked: readonly string[];
  failed: readonly string[];
  notSetUp: readonly string[];
}

/** Any text as one code span in a table's cell, where it can mention, close, load and break nothing. */
export function cell(raw: string): string {
  const text = raw
    .replace(ORDER_MARKS, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    // Renderers disagree on a backslash or a backtick near a cell's edge, and scanners obey words in comments.
    .replaceAll('`', "'")
    .replaceAll('|', '¦')
    .replace(/\\$/, '\\.')
    .replace(/(gitleaks:|secretlint-|markdownlint-)(?=\w)/gi, '$1 ');
  return text === '' ? '-' : `\`${text}\``;
}

const row = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;

function table<Item>(
  heading: string,
  heads: string[],
  items: readonly Item[],
  cellsOf: (item: Item) => string[],
  charsMax: number,
): string[] {
  if (items.length === 0) return [];
  const rows: string[] = [];
  let chars = 0;
  for (const item of items) {
    const line = row(cellsOf(item));
    if ((chars += line.length + 1) > charsMax) break;
    rows.push(line);
  }
  const left = items.length - rows.length;
  return [
    `## ${heading} (${items.length})`,
    ...(rows.length > 0 ? [[row(heads), row(heads.map(() => '---')), ...rows].join('\n')] : []),
    ...(left > 0 ? [`There is no room for ${counted(left, 'more finding')}.`] : []),
  ];
}

/** It holds no time of day and no count of runs, so the same findings give the same bytes. */
export function renderReport({ title, open, acknowledged, fixed, checked, failed, notSetUp }: ReportContent): string {
  const about = ({ subject, message }: OpsFinding): string[] => [cell(subject), cell(message)];
  const last = [
    ...table(
      'Acknowledged',
      ['Subject', 'Finding', 'Why', 'Until', 'Id'],
      acknowledged,
      (one) => [...about(one), cell(`${one.ack.why} (${one.ack.by})`), one.ack.until.slice(0, 10), cell(one.id)],
      SIDE_TABLE_CHARS,
    ),
    ...table('Fixed', ['Subject', 'Finding'], fixed, about, SIDE_TABLE_CHARS),
    Object.entries({ Checked: checked, 'Failed, wholly or in part': failed, 'Not set up': notSetUp })
      .flatMap(([label, names]) => (names.length > 0 ? `${label}: ${names.join(', ')}.` : []))
      .join(' '),
  ];
  const blocks = [`# ${title}`, open.length === 0 ? 'No findings.' : summaryOf(open)];
  for (const [status, heading] of [
    [undefined, 'Open'],
    ['new', 'New'],
    ['known', 'Known'],
  ] as const) {
    const roomChars = OPS_LIMITS.reportChars - MARGIN_CHARS - [...blocks, ...last].join('\n\n').length;
    blocks.push(
      ...table(
        heading,
        ['Severity', 'Subject', 'Finding', 'Since', 'Id'],
        open.filter((one) => one.status === status),
        (one) => [one.severity, ...about(one), one.first_seen, cell(one.id)],
        roomChars,
      ),
    );
  }
  return `${[...blocks, ...last].join('\n\n')}\n`;
}

function summaryOf(open: readonly OpsFinding[]): string {
  const critical = open.filter(({ severity }) => severity === 'critical').length;
  const advice = 'To set one aside: `cpr ops ack ID --for 7d --why TEXT`.';
  return `${counted(open.length, 'finding')}${critical > 0 ? `, ${critical} critical` : ''}. ${advice}`;
}
