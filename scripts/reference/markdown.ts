import { format } from 'prettier';

export const code = (text: string): string => `\`${text}\``;

export const fenced = (language: string, lines: string[]): string => ['```' + language, ...lines, '```'].join('\n');

export function table(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

/** A page of these paragraphs, which says where it comes from. */
export function page(source: string, paragraphs: string[]): string {
  return `${[`<!-- Generated from ${source} by \`npx tsx scripts/reference.ts\`. -->`, ...paragraphs].join('\n\n')}\n`;
}

export const withAlignedTables = (text: string): Promise<string> =>
  format(text, { parser: 'markdown', printWidth: 120 });
