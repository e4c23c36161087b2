import { CUT_MARK, type Notice } from './notice.ts';

export const PARTS_MAX = 10;

/** How much of a service's limit some text uses. It must add up over the text's characters. */
export type Measure = (text: string) => number;

/**
 * Pieces of at most `room` that join to the text again. They end at a line's end where that leaves them
 * half full, and never inside a character. What does not fit in PARTS_MAX is cut, and the last piece says so.
 */
export function splitText(text: string, room: number, measure: Measure): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (measure(rest) > room) {
    if (pieces.length === PARTS_MAX - 1) return [...pieces, head(rest, room - measure(CUT_MARK), measure) + CUT_MARK];
    const piece = head(rest, room, measure);
    pieces.push(piece);
    rest = rest.slice(piece.length);
  }
  return [...pieces, rest];
}

function head(text: string, room: number, measure: Measure): string {
  let end = 0;
  let used = 0;
  for (const character of text) {
    used += measure(character);
    if (used > room) break;
    end += character.length;
  }
  const boundaries = ['\n', ' '].map((mark) => text.lastIndexOf(mark, end - 1) + 1);
  return text.slice(0, boundaries.find((boundary) => boundary > end / 2) ?? end);
}

export function numbered(title: string, index: number, count: number): string {
  return count > 1 ? `${title} (${index + 1}/${count})` : title;
}

/** Messages of at most `limit`, each under the title, for a service that has no place for one. */
export function chatMessages({ title, text, severity }: Notice, limit: number, measure: Measure): string[] {
  const heading = title || severity;
  const room = limit - measure(`${numbered(heading, PARTS_MAX - 1, PARTS_MAX)}\n`);
  const pieces = splitText(text.trimEnd(), room, measure);
  return pieces.map((piece, index) => `${numbered(heading, index, pieces.length)}\n${piece}`.trimEnd());
}
