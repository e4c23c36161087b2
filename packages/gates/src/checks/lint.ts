import type { MicromarkToken, Rule } from 'markdownlint';
import { lint } from 'markdownlint/sync';
import type { Fault } from './refusal.ts';

/** Long lines, bare addresses, the spacing of tables and spaces in code spans are normal in quoted text. */
const ALWAYS_OFF = ['MD013', 'MD034', 'MD038', 'MD060'];
/** A report's title is the issue's, and its HTML is made plain text afterwards. */
const OFF_IN_REPORTS = ['MD001', 'MD010', 'MD024', 'MD033', 'MD041'];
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

export function lintFaults(text: string, kind: 'report' | 'post', off: readonly string[]): Fault[] {
  const isReport = kind === 'report';
  const rulesOff = [...ALWAYS_OFF, ...(isReport ? OFF_IN_REPORTS : []), ...off];
  const results = lint({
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
