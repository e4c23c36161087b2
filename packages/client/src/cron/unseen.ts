/**
 * What is left of a run's stored output for someone who has seen the whole lines `seen` live. The two can
 * differ: the stored text may be trimmed or cut, and the live one may also hold a prelude's output.
 */
export function unseenPart(seen: string, stored: string): string {
  const start = [seen, seen.trimStart()].find((text) => stored.startsWith(text));
  if (start !== undefined) return stored.slice(start.length);
  const seenLines = seen.split('\n').map((line) => line.trim());
  const lines = stored.split('\n');
  let from = 0;
  const firstUnseen = lines.findIndex((line) => (from = seenLines.indexOf(line.trim(), from) + 1) === 0);
  return firstUnseen < 0 ? '' : lines.slice(firstUnseen).join('\n');
}
