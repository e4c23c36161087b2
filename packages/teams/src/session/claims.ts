export interface CommitClaim {
  /** The sender, and the first line of what it sent. */
  line: string;
  id: string | undefined;
}

const CLAIM = /^[\s*_`]*COMMIT[*_`]*:(.{0,1000})/i;
const LEADING_ID = /^[\s*_`[(#]*([0-9a-f]{7,64})\b/i;
/** Further on, "defaced" and "1000000" are words of the subject. */
const LATER_ID = /\b(?=[a-f]*\d)(?=\d*[a-f])([0-9a-f]{7,64})\b/i;

export function commitClaimIn(sender: string, body: string): CommitClaim | undefined {
  const rest = CLAIM.exec(body)?.[1];
  if (rest === undefined) return undefined;
  return { line: `${sender}: COMMIT:${rest}`, id: (LEADING_ID.exec(rest) ?? LATER_ID.exec(rest))?.[1]?.toLowerCase() };
}

/** The claims that git does not bear out. One that gives no id needs a commit that no other claim accounts for. */
export function falseClaims(claims: readonly CommitClaim[], missingIds: readonly string[], commits: number): string[] {
  const borneOut = claims.flatMap(({ id }) => (id === undefined || missingIds.includes(id) ? [] : id.slice(0, 7)));
  let spare = commits - new Set(borneOut).size;
  const unique = [...new Map(claims.map((claim) => [claim.line, claim])).values()];
  return unique.filter(({ id }) => (id === undefined ? spare-- <= 0 : missingIds.includes(id))).map(({ line }) => line);
}
