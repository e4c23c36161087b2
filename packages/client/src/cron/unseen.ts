/**
 * What is left of a run's stored output for someone who has seen `seen` live. The two can differ:
 * the stored text may be trimmed or cut, and the live one may also hold stderr or a prelude's output.
 */
export function unseenPart(seen: string, stored: string): string {
  if (stored.startsWith(seen)) return stored.slice(seen.length);
  const seenLines = seen.split('\n');
  const unfinished = seenLines.pop() ?? '';
  const lines = stored.split('\n');
  let [matched, from] = [0, 0];
  for (const line of lines) {
    const at = seenLines.indexOf(line, from);
    if (at < 0) break;
    [matched, from] = [matched + 1, at + 1];
  }
  const rest = lines.slice(matched).join('\n');
  if (seen.includes(rest.trim())) return '';
  return rest.startsWith(unfinished) ? rest.slice(unfinished.length) : `\n${rest}`;
}
