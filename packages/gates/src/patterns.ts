/** Whether the text fits one of the patterns, in which a * stands for any text. */
export function matchesAny(patterns: readonly string[], text: string): boolean {
  return patterns.some((pattern) => {
    const pieces = pattern.split('*').map((piece) => piece.replace(/[^\w]/g, '\\$&'));
    return new RegExp(`^${pieces.join('.*')}$`).test(text);
  });
}
