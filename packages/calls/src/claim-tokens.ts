const ORDERED = /^(\d+)\.(\d+)$/;

/** A claim that was sent again can arrive after the next one. So a bridge's tokens say when it started, and count up. */
export function claimTokens(startedMs: number): () => string {
  let count = 0;
  return () => `${startedMs}.${++count}`;
}

/** How a claim stands to the one in hand: before it, a later one of the same process, or of some other process. */
export function compareClaims(token: string, held: string): 'earlier' | 'later' | 'other' {
  const [started, count] = ORDERED.exec(token)?.slice(1).map(Number) ?? [];
  const [heldStarted, heldCount] = ORDERED.exec(held)?.slice(1).map(Number) ?? [];
  if (started === undefined || heldStarted === undefined || started > heldStarted) return 'other';
  return started < heldStarted || (count ?? 0) < (heldCount ?? 0) ? 'earlier' : 'later';
}
