import { isNo, isYes, parseMarkdown } from '../markdown.ts';

const FENCE = /^\s*(`{3,}|~{3,})/;
const EXEMPTION = /\bdrift: ?(ignore|off|on)\b/i;
const STARTS_BLOCK = /^\s*([-*+|]|\d+[.)]\s|#)/;
const ENDS_SENTENCE = /[.!?;][*_)"”]{0,3}$/;
const SENTENCE_WORDS_MAX = 200;

export interface Word {
  text: string;
  line: number;
}

/** The parts of a post that can make a statement. */
export interface Passages {
  sentences: Word[][];
  /** Each line as it was typed, those in code blocks too. */
  lines: Word[];
}

export function passagesOf(source: string): Passages {
  const { fields, body, linesBefore } = parseMarkdown(source);
  const passages: Passages = { sentences: [], lines: [] };
  if (isNo(fields.get('drift')) || isYes(fields.get('draft'))) return passages;
  let sentence: Word[] = [];
  const endSentence = (): void => {
    if (sentence.length > 0 && sentence.length <= SENTENCE_WORDS_MAX) passages.sentences.push(sentence);
    sentence = [];
  };
  let fence: string | undefined;
  let isOff = false;
  for (const [index, text] of body.split('\n').entries()) {
    const line = linesBefore + index + 1;
    const exemption = EXEMPTION.exec(text)?.[1]?.toLowerCase();
    if (exemption === 'off' || exemption === 'on') isOff = exemption === 'off';
    const mark = FENCE.exec(text)?.[1];
    if (mark) fence = fence === undefined ? mark : mark.startsWith(fence) ? undefined : fence;
    const counts = !isOff && !exemption && !mark && !/^\s*>/.test(text);
    const isProse = counts && fence === undefined && text.trim() !== '';
    if (counts) passages.lines.push({ text, line });
    if (!isProse || STARTS_BLOCK.test(text)) endSentence();
    if (!isProse) continue;
    for (const word of text.trim().split(/\s+/)) {
      sentence.push({ text: word, line });
      if (ENDS_SENTENCE.test(word)) endSentence();
    }
    if (text.startsWith('#')) endSentence();
  }
  endSentence();
  return passages;
}
