import { yamlCutoff } from '@agent-cpr/files';
import { checkShape, MeshError } from '@agent-cpr/protocol';
import { isCollection, isMap, isNode, isSeq, Lexer, parseDocument, visit, type Document, type ErrorCode } from 'yaml';
import type * as z from 'zod';
import { normalKey } from './fields.ts';
import type { Variables } from './paths.ts';
import { resolveAliases, type Fault } from './yaml-aliases.ts';

const DEPTH_MAX = 32;
const FAULTS_SHOWN = 10;
/** Words, marks and spaces, of which a line has about eight. The parser keeps an object for each. */
const TOKENS_MAX = 5_000_000;
const FILLED_CHARS_MAX = 1024 * 1024;
const QUOTE_IT = 'Check the indentation, and put quotes around a value that holds ": " or starts with a symbol';
const RETYPE_IT = 'this line has a no-break space, as pasted text often does. Type its spaces again';

// The parser's own messages can quote the line, and with it a secret.
const SYNTAX_HINTS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'a tab indents this line. Use spaces',
  BAD_INDENT: 'the indentation is uneven, or a bracket above is not closed. Line the keys of a block up',
  MISSING_CHAR: 'a closing quote, a colon or a space is missing',
  MULTIPLE_DOCS: 'a second document starts here. Remove the --- line',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape. Use single quotes',
};

/** Slips that the line at fault gives away. */
const SLIPS: [RegExp, string][] = [
  [/[{[,][^"'\n{[,]*\$\{/, 'inside { } or [ ], a ${VAR} needs quotes around it'],
  [/^\s*schedule:\s+[*@]/i, 'a schedule that starts with * or @ needs quotes around it'],
  [/^```/, 'this is a Markdown fence. Remove the ``` lines'],
  [/\u00a0/, RETYPE_IT],
];

export interface YamlFile<Value> {
  value: Value;
  /** The values that ${VAR} brought in, by name. */
  substituted: Record<string, string>;
}

/**
 * Reads a file that a person typed. Every fault is reported with its line, and never with its value.
 * Without `env`, each ${VAR} reaches the schema as it was typed.
 */
export function parseYamlFile<Value>(
  path: string,
  source: string,
  schema: z.ZodType<Value>,
  env: Variables | undefined,
  { manual = 'docs/configuration.md', aliasesMax = 100 }: { manual?: string; aliasesMax?: number } = {},
): YamlFile<Value> {
  const text = source.replace(/\r\n?/g, '\n');
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  const refuse = (faults: Fault[]): never => {
    const described = faults
      .toSorted((a, b) => (a.offset ?? 0) - (b.offset ?? 0))
      .slice(0, FAULTS_SHOWN)
      .map(({ offset, message }) => `${path}:${lineAt(offset ?? 0)}: ${message.replace(/[^?.]$/, '$&.')}`);
    throw new MeshError('config', described.join('\n'), {
      nextStep: `Correct the file. ${manual} lists every key.`,
    });
  };
  if (source.includes('\0')) refuse([{ offset: undefined, message: 'the file is not UTF-8. Save it as UTF-8' }]);
  if (hasTooManyTokens(text))
    refuse([
      { offset: undefined, message: 'the file has too many lines and values, past about 600,000 lines. Split it' },
    ]);

  const cutoff = yamlCutoff(text, DEPTH_MAX);
  if (cutoff?.isTooDeep) refuse([{ offset: cutoff.offset, message: `this is nested deeper than ${DEPTH_MAX} levels` }]);

  const document = parseDocument(text.slice(0, cutoff?.offset), {
    // The parser's own check takes quadratic time.
    uniqueKeys: false,
    prettyErrors: false,
    merge: true,
    logLevel: 'error',
  });
  const [syntax] = document.errors;
  if (syntax) {
    const line = text.split('\n')[lineAt(syntax.pos[0]) - 1] ?? '';
    const hint = SLIPS.find(([pattern]) => pattern.test(line))?.[1] ?? SYNTAX_HINTS[syntax.code];
    refuse([{ offset: syntax.pos[0], message: hint ?? `this is not valid YAML. ${QUOTE_IT}` }]);
  }

  const substituted: Record<string, string> = {};
  const faults = [...repeatedKeys(document), ...prepareScalars(document, env, substituted)];
  if (faults.length > 0) refuse(faults);
  const aliasFault = resolveAliases(document, aliasesMax, DEPTH_MAX);
  if (aliasFault) refuse([aliasFault]);

  let plain: unknown;
  try {
    plain = document.toJS();
  } catch {
    const pasted = text.indexOf('\u00a0');
    if (pasted >= 0) refuse([{ offset: pasted, message: RETYPE_IT }]);
    refuse([
      { offset: text.indexOf('<<'), message: 'a << merges something that is not a block. Write it as <<: *name' },
    ]);
  }
  const parsed = checkShape(schema, plain);
  if (parsed.success) return { value: parsed.data, substituted };
  return refuse(
    parsed.error.issues.slice(0, FAULTS_SHOWN).map(({ path: keys, message }) => ({
      offset: offsetOf(document, keys),
      message: `${keys.join('.').slice(0, 120) || 'the file'} ${message}`,
    })),
  );
}

function hasTooManyTokens(text: string): boolean {
  // Each character makes two at most.
  if (2 * text.length <= TOKENS_MAX) return false;
  const tokens = new Lexer().lex(text);
  for (let count = 0; count <= TOKENS_MAX; count++) if (tokens.next().done) return false;
  return true;
}

function repeatedKeys(document: Document): Fault[] {
  const faults: Fault[] = [];
  visit(document, {
    Map(_role, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (!isNode(key) || isCollection(key)) continue;
        if (seen.has(String(key)))
          faults.push({ offset: key.range?.[0], message: 'this key is given twice. Keep one' });
        seen.add(String(key));
      }
    },
  });
  return faults;
}

/** Fills in ${VAR} and ${VAR:-default}. $${VAR} is left as ${VAR}. */
export function fillVariables(typed: string, valueOf: (name: string, fallback: string | undefined) => string): string {
  return typed.replace(
    /(\$?)\$\{([A-Za-z_]\w{0,255})(?::-([^}]{0,1000}))?\}/g,
    (whole: string, escaped: string, name: string, fallback: string | undefined) =>
      escaped ? whole.slice(1) : valueOf(name, fallback),
  );
}

/** Turns each value into the text that was typed, with its variables filled in. */
function prepareScalars(document: Document, env: Variables | undefined, substituted: Record<string, string>): Fault[] {
  const faults: Fault[] = [];
  let filledChars = 0;
  visit(document, {
    Scalar(role, node) {
      const offset = node.range?.[0];
      if (node.value === null || typeof node.value === 'symbol') return;
      const typed = typeof node.value === 'string' ? node.value : (node.source ?? '');
      const valueOf = (name: string, fallback: string | undefined): string => {
        const value = env && Object.hasOwn(env, name) ? env[name] : undefined;
        if (filledChars > FILLED_CHARS_MAX) return '';
        filledChars += value?.length ?? 0;
        if (filledChars > FILLED_CHARS_MAX)
          faults.push({ offset, message: 'the variables up to here bring in over 1 MiB' });
        if (value) substituted[name] = value;
        else if (fallback === undefined)
          faults.push({
            offset,
            message: `\${${name}} is not set. Export it, or add ${name}=... to the .env file beside this one`,
          });
        return value || (fallback ?? '');
      };
      node.value = role === 'key' || !env ? typed : fillVariables(typed, valueOf) || null;
    },
  });
  return faults;
}

/** Where the deepest part of `keys` that exists was typed. */
function offsetOf(document: Document, keys: readonly PropertyKey[]): number | undefined {
  let node: unknown = document.contents;
  let offset: number | undefined;
  for (const key of keys) {
    const pairs = isMap(node) ? node.items : [];
    const pair =
      pairs.find((item) => String(item.key) === key) ?? pairs.find((item) => normalKey(String(item.key)) === key);
    const marker: unknown = isSeq(node) ? node.items[Number(key)] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0];
    node = pair ? pair.value : marker;
  }
  return offset;
}
