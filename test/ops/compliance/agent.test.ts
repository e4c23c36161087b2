import { join } from 'node:path';
import { OPS_AGENTS, runOpsAgent } from '@agent-cpr/ops';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Definitions, definitionsIn, placeOf } from '../../../packages/ops/src/compliance/definitions.ts';
import { planFix } from '../../../packages/ops/src/compliance/fix/plan.ts';
import { ignoreTest } from '../../../packages/ops/src/core/ignore.ts';
import { workloadOrigin, workloadZone } from '../../../packages/ops/src/compliance/rules.ts';
import { zoneTest } from '../../../packages/ops/src/compliance/zones.ts';
import { opsOptions } from '../../support/ops.ts';
import { write } from '../../support/scratch.ts';

const agent = OPS_AGENTS.find(({ name }) => name === 'compliance')!;
const container = (name: string, more = {}) => ({
  name,
  image: 'a',
  state: 'running',
  log_driver: 'local',
  timezone: 'Asia/Tokyo',
  ...more,
});

async function crew(policy = '') {
  const options = await opsOptions(`facts: {folder: facts}\ncompliance: {${policy}}`);
  const file = (host: string) => join(options.home, `facts/${host}.json`);
  const push = (host: string, parts: object) =>
    write(file(host), JSON.stringify({ version: 1, host, collected_at: new Date().toISOString(), ...parts }));
  const run = async () =>
    (await runOpsAgent(agent, options)).findings.map(({ rule, subject }) => `${rule} ${subject}`).sort();
  return { file, push, run };
}

test("holds hosts and running containers to most hosts' zone, and to the logging policy", async () => {
  const { push, run } = await crew('log_drivers: [local, json-file], ignore: "*/TMP-*"');
  push('a', { timezone: 'Asia/Tokyo' });
  push('b', { timezone: 'Etc/UTC' });
  const containers = [
    container('good'),
    container('mounted', {
      timezone: undefined,
      mounts: [{ source: '/etc/localtime', destination: '/etc/localtime' }],
    }),
    container('bare', { timezone: undefined, log_driver: 'json-file' }),
    container('other', { timezone: 'UTC', log_driver: 'none' }),
    container('stopped', { timezone: 'UTC', state: 'exited' }),
    container('tmp-1', { timezone: 'UTC' }),
  ];
  push('c', { timezone: 'Asia/Tokyo', containers });
  expect(await run()).toEqual([
    'container-timezone c/bare',
    'container-timezone c/other',
    'host-timezone b',
    'log-driver c/other',
    'log-unbounded c/bare',
  ]);
});

test('facts that are stale or unreadable do not look clean, and close nothing', async () => {
  const { file, push, run } = await crew('timezone: Asia/Tokyo');
  const failed = ['source-failed logging: a', 'source-failed timezone: a'];
  push('a', { timezone: 'Asia/Tokyo', collected_at: '2020-01-01T00:00:00Z' });
  expect(await run()).toEqual(failed);
  push('a', { timezone: 'UTC' });
  expect(await run()).toEqual(['host-timezone a']);
  write(file('a'), '{"cut');
  expect(await run()).toEqual(['host-timezone a', ...failed]);
});

test('knows the other names of a zone, and that a name in the wrong case selects none', () => {
  expect(['Etc/UTC', ':UTC', 'Asia/Tokyo'].map(zoneTest('UTC'))).toEqual([true, true, false]);
  expect(['Japan', ':Asia/Tokyo', 'asia/tokyo', 'JST-9', ''].map(zoneTest('Asia/Tokyo'))).toEqual([
    true,
    true,
    false,
    false,
    false,
  ]);
});

test('a pattern matches as its regular expression does', () => {
  const of = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(of('a', 'b', '*'), of('a', 'B'), (pattern, subject) => {
      expect(ignoreTest([pattern])(subject)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`, 'i').test(subject));
    }),
  );
});

test("finds a container's file by its project and host, and does not guess between two", () => {
  const paths = ['one/media/compose.yaml', 'two/media/compose.yaml', 'blog/compose.yaml'];
  const definitions = new Definitions(paths.flatMap((path) => definitionsIn('me/lab', path, 'services: {web: {}}')));
  const place = (host: string, project: string) =>
    placeOf(definitions.ofContainer(host, container('x', { compose: { project, service: 'web', config_files: [] } })));
  expect(place('two', 'media').path).toBe(paths[1]);
  expect(place('two', 'blog').path).toBe(paths[2]);
  expect(Object.keys(place('three', 'media'))).toEqual(['candidates']);
  expect(place('two', 'shop')).toEqual({});
});

test('a workload is defined by a manifest for its namespace, or by its Helm release', () => {
  const yaml = 'kind: Deployment\nmetadata: {name: app, namespace: a}\n---\nkind: HelmChart\nmetadata: {name: chart}';
  const definitions = new Definitions(definitionsIn('me/lab', 'k.yaml', yaml));
  const breaches = (more: object) =>
    workloadOrigin({ kind: 'Deployment', name: 'app', labels: {}, ...more }, definitions);
  expect(breaches({ namespace: 'a' })).toEqual([]);
  expect(breaches({ namespace: 'b' })).toMatchObject([{ rule: 'not-in-repo' }]);
  expect(breaches({ namespace: 'b', labels: { 'meta.helm.sh/release-name': 'chart' } })).toEqual([]);
  const policy = { zone: 'Asia/Tokyo', isWanted: zoneTest('Asia/Tokyo') };
  expect(workloadZone({ name: 'main' }, policy)).toMatchObject([{ key: 'main', data: { container: 'main' } }]);
  expect(workloadZone({ name: 'main', mayInheritTimeZone: true }, policy)).toEqual([]);
});

test.each([
  [{ repo: 'other/lab' }, /not in forge.owners/],
  [{ name: 'web, closes #1' }, /not safe/],
  [{ path: 'deploy.sh' }, /not safe/],
  [{ zone: 'UTC\nprivileged: true' }, /no time zone/],
])('a fix does not trust a finding with %j', async (more, reason) => {
  const { settings } = await opsOptions('forge: {url: "http://127.0.0.1", owners: me}');
  const data = { repo: 'me/lab', path: 'c.yaml', kind: 'compose', name: 'web', group: 'x', zone: 'UTC', ...more };
  expect(() => planFix({ id: 'a', rule: 'container-timezone', data }, settings)).toThrow(reason);
});
