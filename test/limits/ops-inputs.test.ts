import { join } from 'node:path';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { definitionsIn } from '../../packages/ops/src/compliance/definitions.ts';
import { parseCounts } from '../../packages/ops/src/digest/logs.ts';
import { parseScriptOutput } from '../../packages/ops/src/digest/scripts.ts';
import { proseOf } from '../../packages/ops/src/docs/answer.ts';
import { parseBrief } from '../../packages/ops/src/docs/brief.ts';
import { statementsIn } from '../../packages/ops/src/docs/drift/statements.ts';
import { readFactsFolder } from '../../packages/ops/src/facts/folder.ts';
import { parseFacts } from '../../packages/ops/src/facts/parse.ts';
import { readScan, scanOf } from '../../packages/ops/src/kubernetes/kubescape/scan.ts';
import { factsOf, fileFacts } from '../support/facts.ts';
import { damaged, expectClear, hostileBytes, nested, runs, valueOrRefusal } from '../support/generated.ts';
import { scratch } from '../support/scratch.ts';
import { allInputs, feed, NOT_FILES, putInPlaceOf, someInputs } from './inputs.ts';

const container = { name: 'web', image: 'nginx:1', state: 'running', compose: { project: 'a', config_files: ['b'] } };
const FACTS = factsOf('rune', {
  failed: { ports: 'No ss.' },
  containers: [container],
  disks: [{ path: '/', used_bytes: 1, free_bytes: 1 }],
});
const SCAN = {
  summaryDetails: { controls: { 'C-1': { status: 'failed', scoreFactor: 7 } } },
  resources: [{ resourceID: 'r', object: { metadata: { ownerReferences: [{ kind: 'Job', name: 'a' }] } } }],
  results: [{ resourceID: 'r', controls: [{ controlID: 'C-1', status: { status: 'failed' } }] }],
};
const TABLE = { schema: [{ column_type: 'grouping' }, { column_type: 'metric' }], datarows: [['rune', 5]] };
const COMPLETION = { choices: [{ finish_reason: 'stop', message: { content: [{ type: 'text', text: 'Words.' }] } }] };

test.each<[string, unknown, (value: unknown, text: string) => unknown]>([
  ['facts', FACTS, (value) => Object.values(parseFacts(value).failed).forEach((why) => expectClear(`Why: ${why}`))],
  ['a Kubescape scan', SCAN, (value) => scanOf(value, 'scan.json')],
  ["Graylog's counts", TABLE, parseCounts],
  ["a model's answer", COMPLETION, proseOf],
  [
    "a script's findings",
    { subject: 'a', message: 'b', severity: 'info', rule: 'c' },
    (_, text) => parseScriptOutput(text),
  ],
])('anything in place of %s is a value or a clear refusal', async (_, valid, parse) => {
  parse(valid, JSON.stringify(valid));
  await feed(allInputs([valid], 150), (bytes) => valueOrRefusal(() => parse(parseJson(String(bytes)), String(bytes))));
});

test("a model's parts within parts are no prose", () => {
  const content = JSON.parse(nested(10_000, '[{"type":"text","text":', '}]'));
  expect(() => proseOf({ choices: [{ message: { content } }] })).toThrow('was empty');
});

test('any Markdown has a title, and any manifest gives definitions or none', async () => {
  const post = '---\ntitle: A\ndraft: no\n---\n# B\n\nI run redis 7.0 on mink.\n```\nimage: redis:7\n```\n';
  const manifest = { kind: 'HelmRelease', metadata: { name: 'a' }, services: { web: { image: 'nginx' } } };
  const inputs = fc.sample(fc.oneof(damaged(post, stringify(manifest)), hostileBytes), runs(150));
  await feed([...inputs, ...someInputs([manifest], 50)], (bytes) => {
    for (const text of [String(bytes), `---\n${String(bytes)}\n---\n`]) {
      expect(parseBrief('a.md', text).title).toMatch(/^.{1,120}$/);
      for (const { line } of statementsIn(text)) expect(line).toBeGreaterThan(0);
      for (const { name } of definitionsIn('a/b', 'compose.yaml', text)) expect(typeof name).toBe('string');
    }
  });
});

test.each(NOT_FILES)('%s in place of facts costs one host, and in place of a scan is refused', async (what) => {
  const home = scratch();
  fileFacts(home, 'rune');
  const path = putInPlaceOf(join(home, 'facts/mink.json'), what);
  expect(await readFactsFolder(join(home, 'facts'))).toMatchObject({
    hosts: [{ host: 'rune' }],
    failures: [{ scope: 'mink' }],
  });
  expect(await valueOrRefusal(() => readScan(path))).toBeInstanceOf(MeshError);
});
