import { isSecretName, looksRandom, type Span } from '@agent-cpr/redact';

const CONTEXT_CHARS = 100;
const ASSIGNMENT = /([\w-]+)["']?( ?)(?:=>?|:)( *)$/;
const DECLARATION = /\b(?:const|let|var) \w+ = $/;
const PLAIN_PARAMETER = /[?&](?:q|query|page|per_page|tab|lang|sort|format|ref|view|limit|v)=$/;
const TYPE = /^(?:string|str|String|number|int|bool|boolean|bytes|Buffer|any|unknown|Optional|Option|Promise)(?![\w-])/;
const KEYWORD = /^(?:={1,2}|await|new|async|function|yield|typeof|lambda)$/;
const CALL_OR_INDEX = /^[&*!]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)#?[A-Za-z_$][\w$]*)*[([](?!\d)/;
const MEMBER =
  /^(?:this|self|process|os|req|request|config|cfg|settings|options|opts|args|params|props|env|ctx)\??\.\w/;
const NAME_IN_EXPRESSION = /^([A-Za-z_][A-Za-z_]*(?:\??\.[A-Za-z_]+)*)(?:[,;)]| (?:\}|\?|\|\||&&|[=!]==?)|\r?(\n|$))/;

/** Whether what looks like a secret in a log is, in this place, only code or an ordinary link. */
export function isHarmless(text: string, [start, end]: Span): boolean {
  const value = text.slice(start, end);
  if (value.length > 2 * CONTEXT_CHARS || looksRandom(value)) return false;
  const before = text.slice(Math.max(0, start - CONTEXT_CHARS), start);
  if (PLAIN_PARAMETER.test(before) || (value === '??' && before.endsWith(' '))) return true;
  // A literal may be the secret itself.
  return !/["']/.test(value) && isCode(before, value, text.slice(start, end + 4));
}

/** `onward` is the value with what follows it. */
function isCode(before: string, value: string, onward: string): boolean {
  const [, name, spaceBefore, spaceAfter] = ASSIGNMENT.exec(before) ?? [];
  if (name === undefined) return false;
  if (value.includes('`')) return /^`(?:Bearer|Basic|[a-z:]*\$\{.*)$/.test(value);
  if (KEYWORD.test(value) || MEMBER.test(value)) return true;
  if (DECLARATION.test(before) && /^(?:[(/]|[A-Za-z_.]+$)/.test(value)) return true;
  const [, word = '', lineEnd] = NAME_IN_EXPRESSION.exec(onward) ?? [];
  const isInStatement = word !== '' && lineEnd === undefined;
  if (word === name && (isInStatement || spaceBefore === ' ')) return true;
  if (isInStatement && word.includes('.') && isSecretName(word)) return true;
  // NAME=value is how .env files and connection strings read.
  if (spaceAfter === '') return /^(?:get_?[A-Za-z]+|\$)\(/.test(value);
  if (TYPE.test(value) || CALL_OR_INDEX.test(value)) return true;
  return isInStatement && (isSecretName(word) || word.includes('.') || /^[a-z]+[A-Z][a-z]+$/.test(word));
}
