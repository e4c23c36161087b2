import type { Report, Tokens } from './types.ts';

/** A longer line is dropped. Those are tool results and repeats of the whole conversation. */
export const LINE_CHARS_MAX = 4 * 1024 * 1024;
/** More than any true count or cost. It keeps sums finite, which JSON needs. */
const AMOUNT_MAX = 1e12;

/** Takes text in pieces and passes on whole lines. A final newline flushes it. */
export function lineSplitter(onLine: (line: string) => void, charsMax = LINE_CHARS_MAX): (text: string) => void {
  let pending: string | undefined = '';
  return (text) => {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) {
        if (pending) onLine(pending);
        pending = '';
      }
      pending = pending !== undefined && pending.length + piece.length <= charsMax ? pending + piece : undefined;
    }
  };
}

// The CLIs change their events weekly, so a field that is missing or of another type reads as empty.
export function at(value: unknown, path: string): unknown {
  const step = (inner: unknown, key: string): unknown =>
    typeof inner === 'object' && inner !== null ? Reflect.get(inner, key) : undefined;
  return path.split('.').reduce(step, value);
}

export function textAt(value: unknown, path: string): string {
  const found = at(value, path);
  return typeof found === 'string' ? found : '';
}

export function numberAt(value: unknown, path: string): number | undefined {
  const found = at(value, path);
  return typeof found === 'number' && found >= 0 && found <= AMOUNT_MAX ? found : undefined;
}

export function listAt(value: unknown, path: string): unknown[] {
  const found = at(value, path);
  return Array.isArray(found) ? found : [];
}

export function tokensAt(usage: unknown, input: string[], output: string[]): Tokens {
  const sum = (paths: string[]): number => paths.reduce((total, path) => total + (numberAt(usage, path) ?? 0), 0);
  return { input: sum(input), output: sum(output) };
}

/** A CLI that has no price for a model, or no count from it, says 0. That is unknown, not free. */
export function addUsage(
  report: Pick<Report, 'tokens' | 'costUsd'>,
  tokens: Tokens,
  costUsd: number | undefined,
): void {
  const { input, output } = report.tokens ?? { input: 0, output: 0 };
  if (tokens.input + tokens.output > 0) report.tokens = { input: input + tokens.input, output: output + tokens.output };
  if (costUsd) report.costUsd = (report.costUsd ?? 0) + costUsd;
}
