import type * as z from 'zod';

const UNITS: Partial<Record<string, string>> = { string: 'character', array: 'item' };

/** What is wrong with a value, to follow its name. zod's own words for a broken limit are meant for programmers. */
export function issueWords(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_key' && issue.issues[0]) return issueWords(issue.issues[0]);
  if (issue.code === 'too_big') return limitWords(issue, 'at most', 'less than', Number(issue.maximum));
  if (issue.code === 'too_small') return limitWords(issue, 'at least', 'more than', Number(issue.minimum));
  return issue.message;
}

function limitWords(
  { origin, inclusive }: z.core.$ZodIssueTooBig | z.core.$ZodIssueTooSmall,
  ifInclusive: string,
  ifExclusive: string,
  limit: number,
): string {
  const [unit, bound] = [UNITS[origin], inclusive === false ? ifExclusive : ifInclusive];
  return unit ? `must have ${bound} ${limit} ${unit}${limit === 1 ? '' : 's'}` : `must be ${bound} ${limit}`;
}
