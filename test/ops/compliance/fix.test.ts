import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import {
  applyRemedy,
  manifestZone,
  serviceLogDriver,
  serviceLogSize,
  serviceZone,
} from '../../../packages/ops/src/compliance/fix/remedies.ts';

const zone = serviceZone('web', 'Asia/Tokyo');
const web = (lines: string, top = '') =>
  `${top}services:\n  web:\n${lines.replace(/^(?=.)/gm, '    ')}\n\n  # next\n  db: {}\n`;

test.each([
  ['image: a # why', 'image: a # why\nenvironment:\n  TZ: Asia/Tokyo'],
  ['environment: # none yet\nimage: a', 'environment: # none yet\n  TZ: Asia/Tokyo\nimage: a'],
  ['environment: ~', 'environment:\n  TZ: Asia/Tokyo'],
  ["environment:\n  TZ:   'UTC' # old", "environment:\n  TZ:   'Asia/Tokyo' # old"],
  ['environment:\n  TZ: # passed on\n  A: 0123', 'environment:\n  TZ: Asia/Tokyo # passed on\n  A: 0123'],
  ['environment:\n  A:', 'environment:\n  A:\n  TZ: Asia/Tokyo'],
  ['environment:\n- A=1 # one', 'environment:\n- A=1 # one\n- TZ=Asia/Tokyo'],
  ['environment:\n  - "TZ=UTC"\n  - TZX=1', 'environment:\n  - "TZ=Asia/Tokyo"\n  - TZX=1'],
  ['environment: [ A=1, ]', 'environment: [ A=1, TZ=Asia/Tokyo, ]'],
  ['environment: {}', 'environment: {TZ: Asia/Tokyo}'],
  ['environment: { TZ }', 'environment: { TZ: Asia/Tokyo }'],
  ['{ image: a }', '{ image: a, environment: {TZ: Asia/Tokyo} }'],
  ['command: |\n  run\n  # it', 'command: |\n  run\n  # it\nenvironment:\n  TZ: Asia/Tokyo'],
])('sets TZ in %j', (before, after) => {
  expect(applyRemedy(web(before), zone)).toBe(web(after));
});

const SHARED = 'x-env: &env {A: 01}\nx-base: &base\n  environment: *env\nx-list: &list\n  environment: ["A=1"]\n';
test.each([
  ['environment: *env # shared', 'environment: # shared\n  <<: *env\n  TZ: Asia/Tokyo'],
  ['environment:\n  <<: *env', 'environment:\n  <<: *env\n  TZ: Asia/Tokyo'],
  ['<<: [*base, *list]', '<<: [*base, *list]\nenvironment:\n  <<: *env\n  TZ: Asia/Tokyo'],
  ['<<: *list', '<<: *list\nenvironment:\n  - "A=1"\n  - TZ=Asia/Tokyo'],
])('keeps what %j shares, and changes it for no other service', (before, after) => {
  expect(applyRemedy(web(before, SHARED), zone)).toBe(web(after, SHARED));
});

test.each([
  ['services:\n  web:\n    environment: &e {A: 1}\n  db:\n    environment: *e\n', /through an anchor/],
  [web('environment: ["TZ=${TZ}"]'), /variable/],
  [web('environment: text'), /neither a list nor a block/],
  [web('image: a\nimage: b'), /not plain, valid YAML/],
  ['services: {db: {}}', /no longer has the service web/],
  ['['.repeat(100_000), /not plain, valid YAML/],
  ['services: &s {web: {x: *s, environment: 1}}', /neither/],
])('refuses with a reason (%#)', (source, reason) => {
  expect(() => applyRemedy(source, zone)).toThrow(reason);
});

test('bounds a log, and drops the options of the driver that it replaces', () => {
  const bounded = web('image: a\nlogging:\n  driver: json-file\n  options:\n    max-size: "10m"');
  expect(applyRemedy(web('image: a'), serviceLogSize('web', '10m'))).toBe(bounded);
  expect(applyRemedy(bounded, serviceLogSize('web', '20m'))).toBe(bounded);
  expect(applyRemedy(bounded, serviceLogDriver('web', 'gelf', { 'gelf-address': 'udp://logs:12201' }))).toBe(
    web('image: a\nlogging:\n  driver: gelf\n  options:\n    gelf-address: "udp://logs:12201"'),
  );
  expect(applyRemedy(bounded, serviceLogDriver('web', 'local', {}))).toBe(
    web('image: a\nlogging:\n  driver: local\n  options: {}'),
  );
});

test('edits one container of one document in a manifest', () => {
  const manifest = (more: string) =>
    `kind: Service\nmetadata: {name: app}\n---\nkind: Deployment\nmetadata: {name: app}\nspec:\n  template:\n    spec:\n      containers:\n      - name: main # it${more}\n      - name: side\n`;
  const remedy = manifestZone({ kind: 'Deployment', name: 'app', group: '', container: 'main' }, 'Asia/Tokyo');
  const fixed = manifest('\n        env:\n          - name: TZ\n            value: Asia/Tokyo');
  expect(applyRemedy(manifest(''), remedy)).toBe(fixed);
  expect(applyRemedy(fixed.replace('Asia/Tokyo', 'UTC'), remedy)).toBe(fixed);
  expect(() => applyRemedy(manifest('\n        env: [{name: TZ, valueFrom: {a: b}}]'), remedy)).toThrow(/ConfigMap/);
});

test('in any layout, a fix only adds text, sets only TZ, and is the same when made twice', () => {
  const text = fc.oneof(fc.string(), fc.constantFrom('a\nb\n', '0123', '# no', 'x: y'));
  const variables = fc.dictionary(fc.constantFrom('A', 'B', 'TZX'), text, { noNullPrototype: true });
  const layout = fc.record({
    indent: fc.integer({ min: 2, max: 4 }),
    indentSeq: fc.boolean(),
    collectionStyle: fc.constantFrom('any', 'flow'),
    defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE'),
  });
  const saving = fc.tuple(
    fc.constantFrom('', '\uFEFF'),
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', '\n', '\n# end\n'),
  );
  const form = fc.constantFrom('none', 'map', 'list');
  fc.assert(
    fc.property(variables, form, text, layout, saving, (values, kind, command, style, [mark, eol, end]) => {
      const list = Object.entries(values).map((entry) => entry.join('='));
      const environment = { none: undefined, map: values, list }[kind];
      const body = stringify({ services: { db: { command }, web: { command, environment } }, name: 'x' }, style);
      const before = `${mark}# top\n${body.trimEnd()}${end}`.replaceAll('\n', eol);
      const after = applyRemedy(before, zone);

      const expected = parse(before);
      const own = expected.services.web;
      own.environment =
        kind === 'list' ? [...own.environment, 'TZ=Asia/Tokyo'] : { ...own.environment, TZ: 'Asia/Tokyo' };
      expect(parse(after)).toEqual(expected);
      let same = 0;
      while (same < before.length && before[same] === after[same]) same++;
      expect(after.endsWith(before.slice(same))).toBe(true);
      expect(after.replaceAll(eol, '')).not.toMatch(/[\r\n]/);
      expect(applyRemedy(after, zone)).toBe(after);
    }),
    { numRuns: 200 },
  );
});
