import { stripEscapes } from '@agent-cpr/redact';

export type Paint = (text: string) => string;
export type Style = Record<'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan', Paint>;

export function wantsColour(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv = process.env): boolean {
  if (env.FORCE_COLOR) return !['0', 'false'].includes(env.FORCE_COLOR);
  return !env.NO_COLOR && env.TERM !== 'dumb' && stream.isTTY === true;
}

/** Colours for text that goes to `stream`. They do nothing where colour is not wanted. */
export function styleFor(stream: { isTTY?: boolean } = process.stdout): Style {
  const isOn = wantsColour(stream);
  const paint =
    (open: number, close: number): Paint =>
    (text) =>
      isOn && text ? `\x1b[${open}m${text}\x1b[${close}m` : text;
  return {
    bold: paint(1, 22),
    dim: paint(2, 22),
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    cyan: paint(36, 39),
  };
}

/** Text from elsewhere, made safe for a terminal. */
export function clean(text: string): string {
  return stripEscapes(text);
}

/** Text from elsewhere, which can neither steer a terminal nor pass for a line of its own. */
export function oneLine(text: string): string {
  return clean(text).replace(/\s+/g, ' ').trim();
}

const width = (text: string): number => text.replace(/\p{Cc}\[\d+m/gu, '').length;

/** How many characters fit on a line that is indented by `margin`. Text for a pipe is never wrapped. */
export function roomOn(stream: { isTTY?: boolean; columns?: number }, margin: number = 0): number {
  return stream.isTTY && stream.columns ? Math.max(stream.columns - margin, 40) : Infinity;
}

/** A label, and its text wrapped beside it. What stands in backticks stays on one line, so that it can be pasted. */
export function labelled(label: string, text: string, room: number): string[] {
  const lines = text.split('\n').flatMap((paragraph) => {
    const wrapped = [''];
    for (const word of paragraph.trimEnd().match(/\s*(?:`[^`]*`|\S)+/g) ?? []) {
      const line = wrapped.pop() ?? '';
      const fits = line === '' || width(label + line + word) <= room;
      wrapped.push(...(fits ? [line + word] : [line, word.trimStart()]));
    }
    return wrapped;
  });
  return lines.map((line, at) => (at === 0 ? label : ' '.repeat(width(label))) + line);
}

/** Lines in which the cells of each column start at the same place. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  // A row's last cell may run on, so it does not widen its column.
  for (const row of rows) row.slice(0, -1).forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, width(cell))));
  return rows.map((row) =>
    row
      .map((cell, at) => cell.replace(/[\n\t]/g, ' ') + ' '.repeat(Math.max(0, (widths[at] ?? 0) - width(cell))))
      .join('  ')
      .trimEnd(),
  );
}

export function indent(lines: readonly string[], by: string = '  '): string[] {
  return lines.flatMap((line) => line.split('\n')).map((line) => line && by + line);
}
