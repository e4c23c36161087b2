export interface Said {
  sender: string;
  body: string;
}

const CLAIM = /^[\s*_`]*COMMIT[*_`]*:(.*)/i;
/** The first word, or any word with a digit: "defaced" and "1000000" in a subject are no ids. */
const LEADING_ID = /^[\s*_`[(#]*([0-9a-f]{7,64})\b/i;
const OTHER_ID = /\b(?=[a-f]*\d)(?=\d*[a-f])([0-9a-f]{7,64})\b/i;

export const isCommitClaim = (body: string): boolean => CLAIM.test(body);

/**
 * The COMMIT: messages that git does not bear out. One that gives an id needs a commit with that id.
 * One that gives none needs a commit that no other message accounts for.
 */
export function falseClaims(messages: readonly Said[], commitIds: readonly string[]): string[] {
  const claims = messages.flatMap(({ sender, body }) => {
    const rest = CLAIM.exec(body)?.[1];
    if (rest === undefined) return [];
    const id = (LEADING_ID.exec(rest) ?? OTHER_ID.exec(rest))?.[1]?.toLowerCase();
    const commit = id && commitIds.find((one) => one.startsWith(id) || id.startsWith(one));
    return [{ line: `${sender}: COMMIT:${rest}`, id, commit }];
  });
  let spare = commitIds.length - new Set(claims.flatMap(({ commit }) => commit ?? [])).size;
  const unique = [...new Map(claims.map((claim) => [claim.line, claim])).values()];
  return unique.filter(({ id, commit }) => (id ? !commit : spare-- <= 0)).map(({ line }) => line);
}
