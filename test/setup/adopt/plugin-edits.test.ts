import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseHermesYaml } from '@agent-cpr/hermes';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withEdit, withoutChange, type Edit } from '../../../packages/setup/src/adopt/plugin/edits.ts';
import { needSamples } from '../../support/programs.ts';

const SERVER = { command: '/opt/a b/node', args: ['/x, #y?.cjs', 'mcp'] };
const EDIT: Edit = {
  file: 'config.yaml',
  format: 'hermes',
  additions: [
    { keys: ['mcp_servers', 'agent-cpr'], value: SERVER },
    { keys: ['plugins', 'disabled'], item: 'a2a' },
  ],
};

type Tree = { plugins?: { disabled?: string[] }; mcp_servers?: object };
const commentsOf = (text: string) => text.match(/# \w.*/g)?.sort();
const withoutEmpties = (tree: unknown) =>
  JSON.stringify(tree, (_, value) => (JSON.stringify(value)?.match(/^(null|\{\}|\[\])$/) ? undefined : value));

function treeOf(bytes: Uint8Array) {
  const { value, fault } = parseHermesYaml(Buffer.from(bytes).toString());
  expect(fault).toBeUndefined();
  return value as Tree;
}

function expectRoundTrip(text: string) {
  const before = treeOf(Buffer.from(text));
  const { bytes, added } = withEdit(Buffer.from(text), EDIT);
  expect(treeOf(bytes)).toEqual({
    ...before,
    plugins: { ...before.plugins, disabled: [...(before.plugins?.disabled ?? []), 'a2a'] },
    mcp_servers: { ...before.mcp_servers, 'agent-cpr': SERVER },
  });
  expect(commentsOf(bytes.toString())).toEqual(commentsOf(text));
  const back = withoutChange(bytes, { file: EDIT.file, copy: null, digest: '', added }).bytes;
  expect(withoutEmpties(treeOf(back))).toBe(withoutEmpties(before));
  expect(commentsOf(Buffer.from(back).toString())).toEqual(commentsOf(text));
}

const PLUGINS = [
  'plugins: { enabled: [a2a] } # flow',
  'plugins:\n  enabled:\n  - a2a # item',
  'plugins:\n    enabled: [a2a]\n    disabled: [] # none',
  'plugins:\n  disabled:\n  enabled: [a2a]',
  'plugins:\n  enabled: [a2a]\n  # above\n  disabled:\n  # first\n  - x # why\n  - y\n  # below',
  'plugins:\n  disabled: # off\n    - x # why\n    # - z\n\n  # next\n  enabled: [a2a]',
  'plugins: { disabled: [old] }\nplugins:\n  enabled: [a2a]',
];
const SERVERS = [
  '# none',
  'mcp_servers:',
  'mcp_servers: {}',
  'mcp_servers: null # later',
  'mcp_servers:\n  # old: { command: x }',
  'mcp_servers:\n  a:\n    command: x\n    args:\n    - y\n  # end',
  'mcp_servers:\n  a:\n    note: |\n      text\n',
];
const OTHERS = [
  '# note',
  '',
  'on: yes',
  'pin: 0123',
  'a: &a { b: 1 }\nc: { <<: *a }',
  "long: 'one\n  two'",
  'MCP_Servers: 1',
];

test('whatever the layout, an edit adds only its own, and can be taken out, with every comment kept', () => {
  const blocks = fc
    .tuple(fc.constantFrom(...PLUGINS), fc.constantFrom(...SERVERS), fc.subarray(OTHERS))
    .chain((chosen) => fc.shuffledSubarray(chosen.flat(), { minLength: chosen.flat().length }));
  fc.assert(
    fc.property(blocks, fc.constantFrom('\n', '\r\n'), (lines, ending) =>
      expectRoundTrip(`${lines.join('\n')}\n`.replaceAll('\n', ending)),
    ),
    { numRuns: 100 },
  );
});

test.for(['0.11', '0.17'])('so it is with the config that Hermes %s loaded', (version, context) => {
  expectRoundTrip(readFileSync(join(needSamples(context), 'hermes', version, 'config.yaml'), 'utf8'));
});

test('lines that were added to a .env come out again, whatever bytes it holds', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (noise) => {
      const before = Buffer.concat([noise, Buffer.from('\nKEY=ours\n')]);
      const { bytes, added } = withEdit(before, { file: '.env', format: 'dotenv', lines: ['# why', 'KEY=ours'] });
      expect(bytes.length).toBeGreaterThan(before.length);
      expect(withoutChange(bytes, { file: '.env', copy: null, digest: '', added }).bytes).toEqual(before);
    }),
  );
});
