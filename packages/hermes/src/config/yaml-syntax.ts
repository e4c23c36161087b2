import { CST, Lexer, parseDocument, type Document, type YAMLError } from 'yaml';

const OPENS_VALUE = /^[ -]*(?:[^\s#'"[{-][^\n#:]*: +)?(?=["'[{])/gm;
const FLOW_PART = /"(?:\\[^]|[^"\\])*"|'(?:''|[^'])*'|(?<=\s)#.*|[[\]{}]|[^\s,:[\]{}]+/g;
const FORGIVABLE_ERRORS_MAX = 10_000;
const PADDING_CHARS_MAX = 1024 * 1024;

export interface Syntax {
  document: Document.Parsed;
  /** The text that the document's offsets refer to. */
  source: string;
  error: YAMLError | undefined;
}

/** Parses with every scalar left as text, and lets pass what only PyYAML allows. */
export function parseSyntax(text: string): Syntax {
  const strict = parseOnce(text);
  if (!strict.error || strict.document.errors.length > FORGIVABLE_ERRORS_MAX) return strict;
  const lenient = parseOnce(indentContinuations(text));
  return lenient.error ? strict : lenient;
}

function parseOnce(source: string): Syntax {
  const document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  const error = document.errors.find(({ message }) => !message.startsWith('Comments must be separated'));
  return { document, source, error };
}

/** PyYAML does not mind how the later lines of a quoted or bracketed value are indented. */
function indentContinuations(text: string): string {
  let result = '';
  let position = 0;
  for (const { 0: lead, index } of text.matchAll(OPENS_VALUE)) {
    if (index < position) continue;
    const start = index + lead.length;
    const end = endOfValue(text, start);
    const lines = text.slice(start, end).split('\n');
    if (result.length - position + lines.length * lead.length > PADDING_CHARS_MAX) return text;
    result += text.slice(position, start) + lines.join(`\n${' '.repeat(lead.length)}`);
    position = end;
  }
  return result + text.slice(position);
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  FLOW_PART.lastIndex = start;
  for (let part = FLOW_PART.exec(text); part; part = FLOW_PART.exec(text)) {
    if (part[0] === '[' || part[0] === '{') depth++;
    if (part[0] === ']' || part[0] === '}') depth--;
    if (depth === 0) return FLOW_PART.lastIndex;
  }
  return text.length;
}

/** PyYAML takes a tab only in quotes, comments and block text. Even one at the end of a line breaks the file. */
export function strayTabOffset(source: string): number | undefined {
  if (!source.includes('\t')) return undefined;
  const markers: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];
  let offset = 0;
  let previous = '';
  let inBlockText = false;
  for (const token of new Lexer().lex(source)) {
    const isText = previous === CST.SCALAR;
    if (token.includes('\t') && !(isText ? inBlockText : /^["'#]/.test(token))) return offset + token.indexOf('\t');
    inBlockText = !isText && (inBlockText || /^[|>]/.test(token));
    if (!markers.includes(token)) offset += token.length;
    previous = token;
  }
  return undefined;
}
