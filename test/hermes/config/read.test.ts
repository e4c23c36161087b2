import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { readHermesConfig, visibleConfig } from '@agent-cpr/hermes';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseHermesYaml } from '../../../packages/hermes/src/config/yaml.ts';
import { scratch } from '../../support/scratch.ts';
import { configOf } from './support.ts';

// The expected values are PyYAML's.
test.each([
  ['a: [y, n, Yes, off, oN, ~, "no"]', ['y', 'n', true, false, 'oN', null, 'no']],
  ['a: [010, 08, 0x1F, 1_000, 1:30, 1e3, 1.0e+3, -.5, !!str 1]', [8, '08', 31, 1000, 90, '1e3', 1000, '-.5', '1']],
  ['a: 1\na: 2', 2],
  ['b: &b {x: 1, y: 1}\nc: &c {x: 2, z: 2}\na: {y: 3, <<: [*b, *c]}', { x: 1, y: 3, z: 2 }],
  ['\ufeffa:\r\n  b: "x"#c\r\n', { b: 'x' }],
  ['a:\n  b: [\n  "x]", # ]\n  y\n]\n  c: "one\ntwo"', { b: ['x]', 'y'], c: 'one two' }],
  ['b: "x\ty" # \t\na: |\n  x\ty\n', 'x\ty\n'],
])('reads %j as Hermes does', async (yaml, a) => {
  const { tree, problem } = await configOf(yaml);
  expect([problem, tree.a]).toEqual([undefined, a]);
});

const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join('\n');

test.each([
  ['a: 1\nb: PLANTED: x', /is not valid YAML \(line 2, column 4\)/],
  ['a: "PLANTED\nb: 1', /is not valid YAML/],
  ['a: 1\n---\nb: 2', /is not valid YAML \(line 2/],
  ['a: 1\nb: PLANTED\t\n', /has a tab .* \(line 2, column 11\)/],
  ['a: *PLANTED', /no anchor/],
  ['a: &a [*a]', /no anchor/],
  ['a: !PLANTED x', /has a tag/],
  ['a: {{PLANTED}}', /as a key/],
  ['a: [http://h/?k=PLANTED]', /has a \? inside brackets/],
  ['- PLANTED', /is not a mapping/],
  [`a0: &a0 x\n${bomb}`, /aliases are written out/],
  [`a: ${'['.repeat(5000)}${']'.repeat(5000)}`, /nested/],
  [`a: ${'x'.repeat(1024 * 1024)}`, /is over 1024 KiB/],
  [Buffer.from('\ufeffa: 1', 'utf16le'), /not UTF-8/],
])('names fault %# without quoting the file', async (yaml, message) => {
  const { tree, problem } = await configOf(yaml);
  expect([tree, problem]).toEqual([{}, { message: expect.stringMatching(message), nextStep: expect.any(String) }]);
  expect(JSON.stringify(problem)).not.toContain('PLANTED');
});

test('a missing or empty file is no problem, and one that cannot be read is', async () => {
  const home = scratch();
  expect(await readHermesConfig(home)).toMatchObject({ tree: {}, problem: undefined, secrets: [] });
  expect(await configOf('# nothing yet\n')).toMatchObject({ tree: {}, problem: undefined });
  mkdirSync(join(home, 'config.yaml'));
  expect((await readHermesConfig(home)).problem?.message).toContain('not a regular file');
});

test('__proto__ is a key like any other', async () => {
  const { tree } = await configOf('__proto__: {model: x}');
  expect([Object.keys(tree), tree.model]).toEqual([['__proto__'], undefined]);
});

test('reads .env as python-dotenv does', async () => {
  const text = '\ufeffA=b#c\r\nB=b #c\r\nC= #c\r\n# D=1\r\nexport E="x\\ny" # c\r\nF = \'a\\nb\'\r\nG="a\r\nb"';
  expect((await configOf('', { '.env': text })).dotenv).toEqual({
    A: 'b#c',
    B: 'b',
    C: '',
    E: 'x\ny',
    F: 'a\\nb',
    G: 'a\nb',
  });
});

test('reads back what was written, and never throws on anything else', () => {
  const scalars = fc.oneof(fc.string(), fc.integer(), fc.boolean());
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.array(scalars), { noNullPrototype: true }), (tree) => {
      const yaml = stringify(tree, { defaultStringType: 'QUOTE_DOUBLE' });
      expect(parseHermesYaml(yaml)).toEqual({ value: tree, fault: undefined });
    }),
  );
  const pieces = fc.constantFrom(
    'a',
    ': ',
    '\n',
    ' ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    '"',
    '&x ',
    '*x',
    '<<',
    '\t',
    '? ',
    '|',
  );
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => void visibleConfig({ model: parseHermesYaml(text).value })),
  );
});
