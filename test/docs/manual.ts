import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';

/**
 * What a comment on the line above a block says, as in `<!-- example: on rune, add to config.yaml -->`.
 * `<!-- examples: ... -->` says it of every later block of the page that has no comment of its own.
 */
export interface Mark {
  /** `on HOST`: it runs in test/system, on a host of that name with a real systemd. */
  on?: string;
  /** `save as FILE`: the page's commands find it in their folder. */
  saveAs?: string;
  /** `add to FILE`: its keys join that file in the config's folder. */
  addTo?: string;
  /** `not run, REASON`: its commands are only parsed. */
  notRun?: string;
  /** `exempt, REASON`: nothing checks it. */
  exempt?: string;
}

export interface Block {
  /** FILE:LINE */
  place: string;
  language: string;
  text: string;
  mark: Mark;
}

export interface Page {
  path: string;
  text: string;
  /** The text without its blocks. */
  prose: string;
  blocks: Block[];
}

const MARK_OR_FENCE = /^ *<!-- (examples?): (.*?) -->$|^( *)(`{3,}|~{3,})(.*)\n([^]*?)^ *\4$/gm;
const MARK =
  /^(?:not run, (?<notRun>.+)|exempt, (?<exempt>.+)|(?:on (?<on>[\w-]+)(?:, |$))?(?:save as (?<saveAs>\S+)|add to (?<addTo>\S+))?)$/;

function readMark(text: string, place: string): Mark {
  const groups = MARK.exec(text)?.groups;
  if (!groups) throw new Error(`${place}: "${text}" is no mark. test/docs/manual.ts lists them.`);
  return { ...groups };
}

export function readPage(path: string, text: string): Page {
  const blocks: Block[] = [];
  const marks: Record<string, Mark | undefined> = {};
  for (const { 1: scope, 2: said, 3: indent, 5: language, 6: body, index } of text.matchAll(MARK_OR_FENCE)) {
    const place = `${path}:${text.slice(0, index).split('\n').length}`;
    if (scope) marks[scope] = readMark(said, place);
    else {
      const unindented = body.replace(new RegExp(`^${indent}`, 'gm'), '');
      blocks.push({ place, language, text: unindented, mark: marks.example ?? marks.examples ?? {} });
      marks.example = undefined;
    }
  }
  return { path, text, prose: text.replace(MARK_OR_FENCE, ''), blocks };
}

const markdownIn = (folder: string, recursive = true) =>
  readdirSync(join(packageRoot(), folder), { recursive, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name))
    .sort();

/** The README comes first, as it does for a reader. */
export const PAGES = [
  ...new Set(['README.md', ...markdownIn('.', false), ...markdownIn('docs'), ...markdownIn('skills')]),
].map((path) => readPage(path, readFileSync(join(packageRoot(), path), 'utf8')));

export const codeSpansOf = ({ prose }: Page) =>
  [...prose.matchAll(/(`+)([^]+?)\1/g)].map(([, , span]) => span.replace(/\s+/g, ' '));
