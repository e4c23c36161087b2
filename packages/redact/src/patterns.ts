import { isSecretUnder, looksLikeToken, nameRisk, type NameRisk } from './judge.ts';
import { REDACTED, type Span } from './spans.ts';
import { urlSpans } from './urls.ts';

// Every pattern starts at the edge of a word, or is bounded, or cannot fail once it runs on. That keeps time linear.
const TOKEN_SHAPES = new RegExp(
  String.raw`(?<![\w-])(?:${[
    /sk-(?=[\w-]{0,40}[\dA-Z])[\w-]{16,}/,
    /(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|gsk|hf|npm|r8|whsec|syt|ntn|dop_v1)_(?=\w{0,40}[\dA-Z])\w{16,}/,
    /(?:xox[a-z]|xapp|glpat|xai|pplx|tvly|nvapi|pypi)-(?=[\w-]{0,40}[A-Z]|[\w-]{0,40}\d{6}|[a-z\d]{20})[\w-]{10,}/,
    /(?:AKIA|ASIA)[A-Z\d]{16}/,
    /(?:AIza|ya29\.|GOCSPX-|AGE-SECRET-KEY-)[\w-]{20,}/,
    /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}/,
    /S[UAO][A-Z2-7]{56}/,
  ]
    .map((shape) => shape.source)
    .join('|')})|(?<!\d)\d{8,12}(?::|%3A)(?=[\w-]{0,20}[A-Z])[\w-]{20,}`,
  'g',
);
const SCHEME_VALUE = /\b(Bearer|Basic)[ \t\u00a0]{1,8}([\w.~+/=:%-]+)/gi;
const CURL_LOGIN = /(?<=\s(?:-u|--user)[ =]["']?[\w.@-]{1,64}:)(?!\d+\b|\$)[^\s"']+/g;
const NAME =
  /(?<![\w.-])(?:([\w.-]{1,80})\\{0,3}["']?[ \t]{0,8}(?:=>?|:(?!\/\/))[ \t]{0,8}|(--[\w-]{1,40})(?:["'], ?| +))/g;
const QUOTED_VALUE = /b?(?:"((?:[^"\\\n]|\\.){0,4096})|'([^'\n]{0,4096})|\\{1,3}"([^\\\n]{0,4096}))/y;
const BARE_VALUE = /(?:(?:Bearer|Basic|Token|Bot)[ \u00a0]+)?(\$\{\w{1,128}\}(?![\w$])|[^\s"'{[][^\s"']*)/iy;
const REST_OF_LINE = /[^\n]*/y;
/** A longer value under a secret name is removed unjudged. */
const JUDGED_CHARS_MAX = 200;

const KEY_MARKER = /-----(BEGIN|END) [A-Z ]{0,30}(?:PRIVATE KEY|NKEY SEED)[A-Z ]{0,10}-----/g;
const KEY_BODY = /(?:[\s\w+/=,:\\]|-(?!----)){0,16384}/y;
const KEY_LINE = /^[ \t]{0,16}(?=.{0,64}[a-z][A-Z])[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?$/gm;

/** Where the text holds something that is recognisably a secret. */
export function patternSpans(text: string): Span[] {
  const whole = (pattern: RegExp): Span[] =>
    Array.from(text.matchAll(pattern), (match): Span => [match.index, match.index + match[0].length]);
  const spans = namedValueSpans(text);
  if (text.length < 12) return spans;
  return spans.concat(
    whole(TOKEN_SHAPES),
    text.includes(' -') ? whole(CURL_LOGIN) : [],
    text.length < 64 ? [] : whole(KEY_LINE).filter(([start, end]) => text.slice(start, end).split('/').length < 7),
    schemeSpans(text),
    urlSpans(text),
    privateKeySpans(text),
  );
}

/** The recognisable secrets themselves, so that they can be known wherever else they turn up. */
export function secretsInText(text: string): string[] {
  return patternSpans(text).map(([start, end]) => text.slice(start, end));
}

function schemeSpans(text: string): Span[] {
  return [...text.matchAll(SCHEME_VALUE)]
    .filter(([, , value = '']) => looksLikeToken(value) || value.length >= 20)
    .map(({ 0: all, 2: value = '', index }) => [index + all.length - value.length, index + all.length]);
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function namedValueSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (let match = matchAt(NAME, text, 0); match; match = NAME.exec(text)) {
    const name = match[1] ?? match[2] ?? '';
    const risk = nameRisk(name);
    const span = risk === 'none' ? undefined : valueSpan(text, match, risk);
    if (!span) continue;
    spans.push(span);
    NAME.lastIndex = span[1];
  }
  return spans;
}

function valueSpan(text: string, { 0: lead, index }: RegExpExecArray, risk: NameRisk): Span | undefined {
  const start = index + lead.length;
  const quoted = matchAt(QUOTED_VALUE, text, start);
  const match = quoted ?? matchAt(BARE_VALUE, text, start);
  if (!match) return undefined;
  const found = match[1] ?? match[2] ?? match[3] ?? '';
  const valueStart = start + match[0].length - found.length;
  if (found.length > JUDGED_CHARS_MAX) return [valueStart, valueStart + found.length];

  const value = quoted ? found : found.replace(/(?<!\$\{\w+)[,;)}\]]+$/, '');
  const end = valueStart + value.length;
  if (found.includes(REDACTED.slice(0, -1)) || !isSecretUnder(risk, value)) return undefined;
  if (quoted) return [valueStart, end];
  if (lead.startsWith('--') && value.startsWith('-')) return undefined;
  // A pass phrase or a list of cookies has spaces in it.
  if (/(pass(word|phrase)|cookie): +$/i.test(lead))
    return [valueStart, valueStart + (matchAt(REST_OF_LINE, text, valueStart)?.[0].length ?? 0)];
  const isSentence = lead.endsWith(' ') && /^[A-Za-z][a-z]{0,11} [a-z]/.test(text.slice(start, start + 14));
  return isSentence ? undefined : [valueStart, end];
}

/** A log's tail may start or end inside a key, so either marker may be missing. */
function privateKeySpans(text: string): Span[] {
  if (!text.includes('-----')) return [];
  const markers = [...text.matchAll(KEY_MARKER)];
  return markers.flatMap(({ 0: marker, 1: kind, index }, position): Span[] => {
    if (kind === 'END') {
      const windowStart = Math.max(0, index - 80);
      const lastLine = /(?<![^\n])[ \t]*[A-Za-z\d+/=]+\n[ \t]*$/.exec(text.slice(windowStart, index));
      return lastLine ? [[windowStart + lastLine.index, index]] : [];
    }
    const start = index + marker.length;
    const next = markers[position + 1];
    const end = next?.[1] === 'END' ? next.index : start + (matchAt(KEY_BODY, text, start)?.[0].length ?? 0);
    return [[index, end]];
  });
}
