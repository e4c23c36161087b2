import { MeshError } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, vi } from 'vitest';

export { capped, runCapped } from './capped.ts';

const RUNS_FACTOR = Number(process.env.TEST_RUNS_FACTOR ?? 1);
// A test of hundreds of inputs is slow on a busy machine, and more so in a deep run.
vi.setConfig({ testTimeout: 300_000 * Math.max(1, RUNS_FACTOR) });

/** Options for `fc.assert` and `fc.sample`. TEST_RUNS_FACTOR=20 makes a deep run. */
export const runs = (count: number) => ({ numRuns: Math.ceil(count * RUNS_FACTOR) });

const INHERITED_KEYS = ['__proto__', 'constructor', 'prototype', 'toString', 'valueOf', 'hasOwnProperty', 'toJSON'];
const ODD_TEXTS = [
  ...INHERITED_KEYS,
  ...['', ' ', '.', '..', '../../x', '*', '>', 'a.b', 'a b', '-x', '--help', '${X}', '$&', '%s', '%', '\\', '(', '['],
  ...['\0', '\r\n', '\ufeff', '\ud800', 'a\udfffb', '\u202e', '\u2028', '\x1b[2J', 'İ', '𝒜', '👩‍👩‍👧'],
  ...['0', '-1', '1e999', 'NaN', 'null', '9'.repeat(400), `${'9'.repeat(20)}d`, '0s', '0.0001ms'],
  ...['0000-00-00T00:00:00Z', '9999-12-31T23:59:59Z', '+275760-09-13T00:00:00.000Z', '2026-02-30T25:61:61Z'],
];
const ODD_NUMBERS = [0, -1, 0.5, 1e-300, 2 ** 31, 2 ** 32, 8.64e15 + 1, 2 ** 53 - 1, 2 ** 53, 1e21, 1e308, -1e308];

export const hostileText = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...ODD_TEXTS) },
  { weight: 2, arbitrary: fc.string() },
  fc.string({ unit: 'binary' }),
  fc.array(fc.constantFrom(...ODD_TEXTS), { maxLength: 5 }).map((parts) => parts.join('')),
  fc.tuple(fc.constantFrom(...'a1 .é/\n'), fc.constantFrom(65, 300, 20_000)).map(([unit, n]) => unit.repeat(n)),
);

export const hostileNumber = fc.oneof(fc.constantFrom(...ODD_NUMBERS), fc.integer());
export const hostileKey = fc.oneof(fc.constantFrom(...INHERITED_KEYS), hostileText);

/** JSON text, since JSON.stringify cannot write a value this deep. It is also YAML. */
export const nested = (depth: number, open = '[', close = ']') => `${open.repeat(depth)}1${close.repeat(depth)}`;

/** Any value that JSON can carry. `__proto__` is an own key here, as it is after JSON.parse. */
export const hostileJson: fc.Arbitrary<unknown> = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    { weight: 5, arbitrary: hostileText },
    { weight: 3, arbitrary: hostileNumber },
    { weight: 2, arbitrary: fc.constantFrom(null, true, false) },
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(fc.tuple(hostileKey, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
    fc.constantFrom(nested(200), nested(200, '{"a":', '}'), `[${'0,'.repeat(2000)}0]`).map((text) => JSON.parse(text)),
  ),
})).value;

/** A few lines of YAML that stand for 9 to the power of `levels` values. */
export function aliasBomb(levels = 12) {
  const level = (n: number) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(', ')}]`;
  return ['a0: &a0 [x]', ...Array.from({ length: levels }, (_, n) => level(n))].join('\n');
}

const ODD_DOCUMENTS = [
  ...[nested(5000), nested(5000, '{"a":', '}'), '['.repeat(5000), '- '.repeat(5000), aliasBomb()],
  ...['&a [*a]', 'a: &a {b: *a}', 'a: *none', '<<: 1', '? [a]\n: 1', '!!binary x', '!!set {a}', '---\n---\n', '.inf'],
  ...['{"__proto__":{"polluted":1}}', '{"constructor":{"prototype":{"polluted":1}}}', '{"a":1e999}', '{"toString":1}'],
];
const BROKEN_UTF8 = [[0xff], [0xc0, 0x80], [0xed, 0xa0, 0x80], [0xe2, 0x82], [0xff, 0xfe], [0xfe, 0xff], [0]];

/** Whole inputs that owe nothing to a valid one. */
export const hostileBytes: fc.Arbitrary<Buffer> = fc.oneof(
  fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes)),
  fc.constantFrom(...BROKEN_UTF8).map((bytes) => Buffer.from(bytes)),
  fc.oneof(hostileText, fc.constantFrom(...ODD_DOCUMENTS)).map((text) => Buffer.from(text)),
  hostileJson.map((value) => Buffer.from(JSON.stringify(value))),
);

const isTree = (value: unknown): value is object => typeof value === 'object' && value !== null;
const sizeOf = (value: unknown): number =>
  isTree(value) ? Object.values(value).reduce((sum: number, child) => sum + sizeOf(child), 1) : 1;

const edit = fc.record({
  at: fc.noBias(fc.nat()),
  kind: fc.constantFrom('replace', 'alike', 'alike', 'alike', 'remove', 'rename', 'add'),
  key: hostileKey,
  value: hostileJson,
  text: hostileText,
  number: hostileNumber,
});
type Edit = typeof edit extends fc.Arbitrary<infer Value> ? Value : never;

function applyEdit(document: unknown, { at, kind, key, value, text, number }: Edit) {
  let left = at % Math.max(1, sizeOf(document) - 1);
  // A value of the same type gets past the first check of a schema.
  const alike = (old: unknown) => (typeof old === 'string' ? text : typeof old === 'number' ? number : value);
  const visit = (node: unknown): unknown => {
    if (!isTree(node) || left < 0) return node;
    const entries = Object.entries(node).flatMap(([name, child]): [string, unknown][] => {
      if (left-- !== 0) return [[name, visit(child)]];
      if (kind === 'remove') return [];
      if (kind === 'rename') return [[key, child]];
      if (kind === 'add') return Object.entries({ [name]: child, [key]: value });
      return [[name, kind === 'alike' ? alike(child) : value]];
    });
    return Array.isArray(node) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  };
  return visit(document);
}

/** One of the valid documents, with one or two values replaced, removed, renamed or added, at any depth. */
export const mutated = (...valid: unknown[]) =>
  fc
    .tuple(fc.constantFrom(...valid), fc.array(edit, { minLength: 1, maxLength: 2 }))
    .map(([document, edits]) => edits.reduce(applyEdit, document));

/** One of the valid files, cut short or with a stretch of its bytes replaced. */
export const damaged = (...valid: (string | Uint8Array)[]): fc.Arbitrary<Buffer> =>
  fc
    .tuple(fc.constantFrom(...valid), fc.noBias(fc.nat()), fc.constantFrom(0, 1, 8, Infinity), hostileBytes)
    .map(([file, at, cut, patch]) => {
      const bytes = Buffer.from(file);
      const start = at % (bytes.length + 1);
      return Buffer.concat([
        bytes.subarray(0, start),
        ...(cut === Infinity ? [] : [patch, bytes.subarray(start + cut)]),
      ]);
    });

/** All of the above for a door that takes bytes. `write` turns a document into text, as JSON unless told otherwise. */
export const hostileFiles = (valid: unknown[], write: (document: unknown) => string = JSON.stringify) =>
  fc.oneof(
    { weight: 4, arbitrary: mutated(...valid).map((document) => Buffer.from(write(document))) },
    damaged(...valid.map((document) => write(document))),
    hostileBytes,
  );

export const REFUSAL_CHARS_MAX = 4000;
export const ENGINE_WORDS =
  /Cannot read prop|Cannot convert|is not a function|is not iterable|call stack|Invalid (time value|string length|array length)|\[object Object\]|\[native code\]/;

/** Holds the words of a refusal to be short, and ours rather than the JavaScript engine's. */
export function expectClear(words: string) {
  expect(words.length, words.slice(0, 300)).toBeLessThan(REFUSAL_CHARS_MAX);
  expect(words).toMatch(/\w/);
  expect(words).not.toMatch(ENGINE_WORDS);
}

/** The property of every door: a value, or a short MeshError with a next step. Returns whichever came. */
export async function valueOrRefusal<Value>(open: () => Value | Promise<Value>): Promise<Value | MeshError> {
  try {
    return await open();
  } catch (error) {
    if (!(error instanceof MeshError)) throw error;
    expect(error.nextStep, `"${error.message.slice(0, 300)}" has no next step`).toBeTruthy();
    expectClear(`${error.message} ${error.nextStep}`);
    return error;
  } finally {
    expect(Object.keys(Object.prototype)).toEqual([]);
  }
}
