import { isSecretName, looksRandom, type Span } from '@agent-cpr/redact';

const CONTEXT_CHARS = 100;
const ASSIGNMENT = /([\w-]+)["']?( ?)(?:=>?|:)( *)$/;
const TYPE =
  /^(?:string|str|String|number|int|bool|boolean|bytes|any|unknown|(?:Optional|Option|Promise)[<[].*)(?![\w-])[^"'`]*$/;
const KEYWORD = /^(?:={1,2}|await|new|async|function|yield|typeof|lambda)$/;
const CALL_OR_INDEX = /^[&*!]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*[([]/;
const MEMBER =
  /^(?:this|self|process|os|req|request|config|cfg|settings|options|opts|args|params|props|env|ctx)\??\.[\w.?!]+[,;)]*$/;
const NAME_ALONE = /^[A-Za-z_][A-Za-z_.]*(?=[,;)]*\r?$)/;

/** Whether what looks like a secret in a log is, in this place, only code or an ordinary link. */
export function isHarmless(text: string, [start, end]: Span): boolean {
  if (end - start > 2 * CONTEXT_CHARS) return false;
  const before = text.slice(Math.max(0, start - CONTEXT_CHARS), start);
  const value = text.slice(start, end);
  if (looksRandom(value)) return false;
  const [, parameter] = /[?&]([\w-]+)=$/.exec(before) ?? [];
  if (parameter !== undefined)
    return /^(?:q|query|page|per_page|tab|lang|sort|format|ref|view|limit|v)$/.test(parameter);
  return isCode(before, value, text.slice(end, end + 2));
}

function isCode(before: string, value: string, next: string): boolean {
  const [, name, spaceBefore, spaceAfter] = ASSIGNMENT.exec(before) ?? [];
  if (name === undefined) return false;
  if (KEYWORD.test(value) || MEMBER.test(value)) return true;
  const word = NAME_ALONE.exec(value)?.[0];
  const isInStatement = /^(?:[,;)]| ?\})/.test(value.slice(word?.length) + next);
  if (word === name && (isInStatement || spaceBefore === ' ')) return true;
  // NAME=value is how .env files and connection strings read.
  if (spaceAfter === '') return /^(?:os\.|get_?[A-Za-z]|\$\()/.test(value) && /[([]/.test(value);
  if (TYPE.test(value) || (CALL_OR_INDEX.test(value) && !/^\w+[([]\d/.test(value))) return true;
  return word !== undefined && isInStatement && (isSecretName(word) || (spaceBefore === ' ' && next.startsWith(';')));
}
