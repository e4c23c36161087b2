/** Gives a test of whether a subject matches a pattern, in any letter case. `*` stands for any text. */
export function ignoreTest(patterns: string[]): (subject: string) => boolean {
  const split = patterns.map((pattern) => pattern.toLowerCase().split('*'));
  return (subject) => split.some((parts) => matches(parts, subject.toLowerCase()));
}

function matches([first = '', ...rest]: string[], subject: string): boolean {
  const last = rest.pop();
  if (last === undefined) return subject === first;
  if (!subject.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = subject.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return subject.slice(at).endsWith(last);
}
