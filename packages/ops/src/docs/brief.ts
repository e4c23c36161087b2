import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { MARKDOWN_ENDING } from './markdown-files.ts';
import { isYes, parseMarkdown } from './markdown.ts';

export const BRIEF_BYTES_MAX = 32 * 1024;
const TITLE_CHARS_MAX = 120;
const IDEA = { linesMax: 3, charsMax: 1000 };
const HEADING = /^\s*(?:#(?!#)[ \t]*(\S.*)|(\S.*)\n=+[ \t]*$)/my;
const MARKER = /(?<!\n)\n*<!-- cpr-brief:([0-9a-f]{16}) -->\s*$/;

export interface Brief {
  /** Stays the same when the text is edited. */
  key: string;
  title: string;
  /** Without its front matter and title. */
  text: string;
  isIdea: boolean;
  isDraft: boolean;
}

export const shortHash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

/** `name` is the file's path within its folder. */
export function parseBrief(name: string, source: string): Brief {
  const { fields, body } = parseMarkdown(source);
  const [heading = '', hashed, underlined] = new RegExp(HEADING).exec(body) ?? [];
  const text = body.slice(heading.length).trim();
  const stem = name.replace(MARKDOWN_ENDING, '');
  const titles = [
    fields.get('title'),
    hashed?.replace(/ #+ ?$/, ''),
    underlined,
    basename(stem).replace(/[-_]+/g, ' '),
  ];
  const kind = fields.get('kind')?.toLowerCase();
  const isShort =
    text.length <= IDEA.charsMax && text.split('\n').filter((line) => line.trim()).length <= IDEA.linesMax;
  return {
    key: shortHash((fields.get('id') || stem).normalize('NFC')),
    title: titles.map((title) => titleOf(title ?? '')).find(Boolean) ?? 'Untitled',
    text,
    isIdea: kind === 'idea' || (kind !== 'brief' && isShort),
    isDraft: isYes(fields.get('draft')),
  };
}

function titleOf(typed: string): string {
  const words = typed.normalize('NFC').replace(/[\s\p{Cc}]+/gu, ' ');
  return words
    .trim()
    .slice(0, TITLE_CHARS_MAX)
    .replace(/\p{Cs}$/u, '')
    .trim();
}

/** The marker finds a card again after it is archived, which its idempotency key does not. */
export function cardBodyOf({ key, text, isIdea }: Brief): string {
  return `---\nkind: ${isIdea ? 'idea' : 'brief'}\n---\n${text}\n\n<!-- cpr-brief:${key} -->`;
}

export const keyInCard = (body: string): string | undefined => MARKER.exec(body.slice(-100))?.[1];

export function briefOfCard(card: { id: string; title: string; body: string }): Brief {
  const key = keyInCard(card.body);
  const source = key ? card.body.slice(0, card.body.lastIndexOf('<!--')) : card.body;
  const brief = parseBrief(card.id, source);
  const text = parseMarkdown(source).body.trim();
  return { ...brief, text, key: key ?? shortHash(card.id), title: titleOf(card.title) || brief.title };
}
