export const REDACTED = '[redacted]';

/** A stretch of text to remove; `end` is just past it. */
export type Span = readonly [start: number, end: number];

/** Replaces each run of touching spans by one mark. Line feeds stay, so that lines keep their places. */
export function blankOut(text: string, spans: Span[]): string {
  const merged: [number, number][] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  let result = '';
  let position = 0;
  for (const [start, end] of merged) {
    result += text.slice(position, start) + text.slice(start, end).replace(/[^\n]+/g, REDACTED);
    position = end;
  }
  return result + text.slice(position);
}
