import { Lexer, Parser } from 'yaml';

const ERRORS_MAX = 100;
/** Spaces, comments, and the marks that the lexer adds. */
const WEIGHTLESS = /^[\s#\p{Cc}]/u;
const KNOWN_ESCAPE = /\\(?:[\s0abtnvfre"/\\N_LP]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})/g;
/** The document and the innermost value are on the parser's stack too. */
const EXTRA_STACK_ENTRIES = 3;

export interface YamlCutoff {
  offset: number;
  /** With neither of these, the text before `offset` is already past saving. */
  isTooDeep: boolean;
  hasTooManyParts?: true;
}

/**
 * Where to stop parsing YAML text, if anywhere. Ask first: the parser's time grows with the square of
 * the depth, and each error is slow, so a file of brackets would take half a minute.
 * A part is a value or a mark such as a comma. Each takes up to a kilobyte of memory.
 */
export function yamlCutoff(source: string, depthMax: number, partsMax: number = Infinity): YamlCutoff | undefined {
  const parser = new Parser();
  let errors = 0;
  let parts = 0;
  for (const lexeme of new Lexer().lex(source)) {
    if (parser.stack.at(-1)?.type !== 'block-scalar') errors += badEscapesIn(lexeme);
    if (errors > ERRORS_MAX) return { offset: parser.offset, isTooDeep: false };
    if (!WEIGHTLESS.test(lexeme)) parts += 1;
    for (const token of parser.next(lexeme)) if (token.type === 'error') errors += 1;
    const isTooDeep = parser.stack.length > depthMax + EXTRA_STACK_ENTRIES;
    if (isTooDeep) return { offset: parser.offset, isTooDeep };
    if (parts > partsMax) return { offset: parser.offset, isTooDeep, hasTooManyParts: true };
  }
  return undefined;
}

function badEscapesIn(lexeme: string): number {
  return lexeme.startsWith('"') ? lexeme.replace(KNOWN_ESCAPE, '').split('\\').length - 1 : 0;
}
