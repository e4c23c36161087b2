import { runInNewContext } from 'node:vm';
import type { LintResults, MicromarkToken, Options, Rule } from 'markdownlint';
import { lint } from 'markdownlint/sync';
import { refusal, type Fault } from './refusal.ts';

/** Within a unit's watchdog. */
const TIMEOUT_MS = 15_000;
/** Long lines, bare addresses, the spacing of tables and spaces in code spans are normal in quoted text. */
const ALWAYS_OFF = ['MD013', 'MD034', 'MD038', 'MD060'];
/** A report's title is the issue's, and its HTML and images are made plain text afterwards. */
const OFF_IN_REPORTS = ['MD001', 'MD010', 'MD024', 'MD033', 'MD041', 'MD045'];
const LOCAL_PATH = /^(?!\/\/)[\w./-]+$/;

function within(tokens: readonly MicromarkToken[], type: string): MicromarkToken[] {
  return tokens.flatMap((token) => [...(token.type === type ? [token] : []), ...within(token.children, type)]);
}

const localImages: Rule = {
  names: ['local-images'],
  description: 'An image must be a path in the repo, given in place',
  tags: ['images'],
  parser: 'micromark',
  function({ parsers }, onError) {
    for (const image of within(parsers.micromark.tokens, 'image')) {
      const resource = image.children.filter(({ type }) => type === 'resource');
      const [destination] = within(resource, 'resourceDestinationString');
      if (!LOCAL_PATH.test(destination?.text ?? '')) onError({ lineNumber: image.startLine });
    }
  },
};

/** The parser takes minutes over some texts, such as thousands of open brackets. node:vm can stop code that never yields. */
function lintWithin(timeoutMs: number, options: Options): LintResults {
  try {
    return runInNewContext('work()', { work: () => lint(options) }, { timeout: timeoutMs }) as LintResults;
  } catch {
    throw refusal('the text is too intricate to lint.', 'Shorten it, or put logs and the like into a code fence.');
  }
}

export function lintFaults(
  text: string,
  kind: 'report' | 'post',
  off: readonly string[],
  timeoutMs: number = TIMEOUT_MS,
): Fault[] {
  const isReport = kind === 'report';
  const rulesOff = [...ALWAYS_OFF, ...(isReport ? OFF_IN_REPORTS : []), ...off];
  const results = lintWithin(timeoutMs, {
    strings: { text },
    config: { ...Object.fromEntries(rulesOff.map((rule) => [rule, false])), 'local-images': true },
    customRules: isReport ? [] : [localImages],
    noInlineConfig: true,
    ...(isReport && { frontMatter: null }),
  });
  // A result's detail and context quote the line, so they are left out.
  return (results.text ?? [])
    .map(({ lineNumber, ruleNames, ruleDescription }) => ({
      line: lineNumber,
      what: `breaks ${ruleNames[0] ?? 'a rule'} (${ruleDescription})`,
    }))
    .sort((one, other) => one.line - other.line);
}
