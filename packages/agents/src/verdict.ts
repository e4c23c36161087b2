import { stripVTControlCharacters } from 'node:util';
import type { Failure } from '@agent-cpr/calls';
import type { TreeResult } from '@agent-cpr/proc';
import type { Adapter, Problem, PromptResult, Report } from './types.ts';

/** How long a CLI may wait between retries of one request, in all. Its own limits run to minutes. */
export const RETRY_WAIT_MS_MAX = 10_000;
const DETAIL_CHARS_MAX = 500;

const SIGNS: [Problem['kind'], RegExp][] = [
  ['rate_limit', /rate.?limit|too many requests|quota|usage limit|credit balance|insufficient.(credit|balance|fund)/i],
  ['rate_limit', /\b429\b|slow down|throttl|resource.?exhausted|limit (was |has been )?(reached|exceeded)/i],
  ['auth', /unauthori[sz]ed|authentication|not logged in|(invalid|incorrect|no|missing)[\w -]{0,20}api.?key/i],
  ['auth', /api.?key (is )?(missing|invalid)|token (has )?expired|no (inference )?provider (is )?configured/i],
  ['setup', /unknown (skill|option|argument|provider|model)|unrecognized arguments|model\b.{0,80}not.?found/i],
  ['timeout', /timed out/i],
];

/** Sorts an error text, never an answer: an answer may well speak of a 401. */
export function classify(text: string, status?: number): Problem {
  const code = status ?? Number(/(?:^|\b(?:error|status|code|http)\b\W{0,3})([45]\d\d)\b/im.exec(text)?.[1]);
  const byCode = ({ 401: 'auth', 402: 'rate_limit', 403: 'auth', 404: 'setup', 429: 'rate_limit' } as const)[code];
  const byWords = SIGNS.find(([, sign]) => sign.test(text))?.[0];
  // OpenRouter answers 403 to a good key that has spent its limit.
  const isSpent = code === 403 && byWords === 'rate_limit';
  return { kind: isSpent ? byWords : (byCode ?? byWords ?? 'crash'), detail: text };
}

export interface Ending {
  name: string;
  hints: Pick<Adapter, 'loginHint' | 'permissionHint'>;
  tree: TreeResult;
  report: Report;
  /** Why the CLI was stopped from here, if it was. */
  gaveUp: Problem | undefined;
  needsNoAnswer?: boolean;
}

export function judge(ending: Ending): PromptResult {
  const { name, tree, report, gaveUp } = ending;
  if (tree.ending === 'not_started') return refusal(tree.error ?? `${name} did not start.`);
  const facts = { answer: '', exitCode: tree.exitCode ?? undefined, costUsd: report.costUsd ?? null };
  const result = (rest: Pick<PromptResult, 'outcome'> & Partial<PromptResult>): PromptResult => {
    const reason = [rest.reason, tree.error].filter(Boolean).join(' ') || undefined;
    return { ...facts, tokens: report.tokens, ...rest, reason };
  };
  if (tree.ending === 'timeout') {
    const reason = `${name} did not finish in time. Check that its provider answers, or raise the job's timeout.`;
    return result({ outcome: 'timeout', failure: 'timeout', reason });
  }
  if (tree.ending === 'aborted' && !gaveUp) return result({ outcome: 'cancelled' });
  const problem = gaveUp ?? problemOf(ending);
  if (problem?.kind === 'budget') return result({ outcome: 'failed', isOverBudget: true, ...inWords(problem, ending) });
  if (problem) return result({ outcome: 'failed', ...inWords(problem, ending) });
  return result({ outcome: 'ok', answer: report.answer });
}

/** A run that never began has spent nothing. */
export function refusal(reason: string): PromptResult {
  return { outcome: 'failed', answer: '', failure: 'setup', reason, costUsd: 0 };
}

function problemOf({ tree, report, needsNoAnswer }: Ending): Problem | undefined {
  if (report.problem) return report.problem;
  if (needsNoAnswer && tree.exitCode === 0 && report.finished) return undefined;
  if (report.denied !== undefined) return { kind: 'denied', detail: report.denied };
  if (tree.exitCode === 0 && report.finished && report.answer.trim()) return undefined;
  const said = [report.stdout, report.stderr].map((text) => text.trim().slice(-DETAIL_CHARS_MAX + 50));
  const how = tree.signal ? `killed by ${tree.signal}` : `exit status ${tree.exitCode ?? 'unknown'}`;
  const { kind, detail } = classify((report.stderr.trim() ? said[1] : said[0]) ?? '');
  return { kind, detail: [tree.exitCode === 0 ? 'no answer' : how, detail].filter(Boolean).join(': ') };
}

function inWords({ kind, detail }: Problem, { name, hints }: Ending): { failure?: Failure; reason: string } {
  const wording: Record<Problem['kind'], [Failure | undefined, string, string]> = {
    auth: ['auth', 'has no login that its provider accepts', hints.loginHint],
    rate_limit: ['rate_limit', 'hit a rate or usage limit', "Run the job less often, or raise the provider's limit."],
    timeout: ['timeout', 'timed out', 'Check that its provider answers.'],
    crash: ['crash', 'failed', "Read the run's output, and try the agent by hand as the same user."],
    setup: ['setup', 'cannot run this job', "Check the job's model, provider and skills, and the agent's version."],
    missing: ['setup', 'cannot run this job', "Install the program for the job's user, or give its full path."],
    denied: ['setup', 'was denied a permission', hints.permissionHint],
    budget: [undefined, 'was stopped at the budget', 'Raise usd_per_day, or choose a cheaper model.'],
  };
  const [failure, what, remedy] = wording[kind];
  const brief = stripVTControlCharacters(detail).replace(/\s+/g, ' ').trim().slice(0, DETAIL_CHARS_MAX);
  return { failure, reason: `${name} ${what} (${brief}). ${remedy}` };
}
