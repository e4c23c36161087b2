import { Lexer, Parser } from 'yaml';

const ERRORS_MAX = 100;
/** The document and the innermost value are on the parser's stack too. */
const EXTRA_STACK_ENTRIES = 3;

export interface YamlCutoff {
  offset: number;
  /** Otherwise the text before `offset` is already past saving. */
  isTooDeep: boolean;
}

/**
 * Where to stop parsing YAML text, if anywhere. Ask first: the parser's time grows with the square of
 * the depth, and each error is slow, so a file of brackets would take half a minute.
 */
export function yamlCutoff(source: string, depthMax: number): YamlCutoff | undefined {
  const parser = new Parser();
  let errors = 0;
  for (const lexeme of new Lexer().lex(source)) {
    for (const token of parser.next(lexeme)) if (token.type === 'error') errors += 1;
    const isTooDeep = parser.stack.length > depthMax + EXTRA_STACK_ENTRIES;
    if (isTooDeep || errors > ERRORS_MAX) return { offset: parser.offset, isTooDeep };
  }
  return undefined;
}
