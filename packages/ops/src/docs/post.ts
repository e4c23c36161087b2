import { BadAnswer } from './answer.ts';
import { parseMarkdown } from './markdown.ts';

const SLUG_CHARS_MAX = 60;

export function slugOf(title: string): string {
  const plain = title.normalize('NFKD').replace(/[\p{M}'’]/gu, '');
  const words = plain
    .toLowerCase()
    .replaceAll('ß', 'ss')
    .match(/[a-z0-9]+/g) ?? ['post'];
  return words.join('-').slice(0, SLUG_CHARS_MAX).replace(/-$/, '');
}

/** The file that is published. Front matter or a title that the model wrote is dropped. */
export function postFile({ title, date }: { title: string; date: string }, prose: string): string {
  const body = parseMarkdown(prose).body.trim().replace(/^# .*/, '').trim();
  if (!body) throw new BadAnswer('had nothing but a title');
  const lines = body.split('\n').map((line) => line.trimEnd());
  return `---\ntitle: ${JSON.stringify(title)}\ndate: ${date}\n---\n\n${lines.join('\n')}\n`;
}
