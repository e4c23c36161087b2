import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { kubescapeSource } from '../../../packages/ops/src/kubernetes/kubescape/source.ts';
import { opsContext } from '../../support/ops.ts';
import { account } from '../../support/processes.ts';
import { needSamples } from '../../support/programs.ts';
import { scratch, write } from '../../support/scratch.ts';

const WEB = 'apps/v1/shop/Deployment/web';
const DB = 'apps/v1/shop/StatefulSet/db';

const report = (results: Record<string, Record<string, string>>, more = {}) => ({
  results: Object.entries(results).map(([resourceID, controls]) => ({
    resourceID,
    controls: Object.entries(controls).map(([controlID, status]) => ({
      controlID,
      severity: 'High',
      status: { status },
    })),
  })),
  ...more,
});

async function agent() {
  const context = await opsContext();
  const scan = async (content: unknown, day = 0, isDryRun = false) => {
    const input = write(
      join(context.home, 'scan.json'),
      typeof content === 'string' ? content : JSON.stringify(content),
    );
    const nowMs = new Date(2026, 2, 1 + day, 6).getTime();
    const { found, fixed = [] } = await kubescapeSource.collect({ ...context, input, nowMs, isDryRun });
    return [...found, ...fixed.map((one) => ({ ...one, status: 'fixed' }))]
      .map(({ status = 'note', rule, subject }) => `${status} ${rule} ${subject}`)
      .sort();
  };
  return { scan, baseline: join(context.stateFolder, 'baseline.json') };
}

test('a failure is new for a day, then known, then fixed until the window forgets it', async () => {
  const { scan } = await agent();
  const [failing, passing] = ['failed', 'passed'].map((status) => report({ [WEB]: { 'C-1': status } }));
  expect(await scan(failing)).toEqual([`new C-1 ${WEB}`]);
  expect(await scan(failing)).toEqual([`new C-1 ${WEB}`]);
  expect(await scan(failing, 1)).toEqual([`known C-1 ${WEB}`]);
  expect(await scan(passing, 2)).toEqual([`fixed C-1 ${WEB}`]);
  expect(await scan(failing, 3)).toEqual([`known C-1 ${WEB}`]);
  expect(await scan(passing, 10)).toEqual([`fixed C-1 ${WEB}`]);
  expect(await scan(passing, 11)).toEqual([]);
  expect(await scan(failing, 12)).toEqual([`new C-1 ${WEB}`]);
});

test.for([
  ['was skipped', report({ [WEB]: { 'C-1': 'skipped' }, [DB]: { 'C-1': 'passed' } })],
  ['is not in the scan', report({ [WEB]: { 'C-2': 'passed' } })],
  [
    'lacked data',
    report({ [DB]: { 'C-1': 'passed' } }, { scanCoverage: { notEvaluatedControls: [{ controlID: 'C-1' }] } }),
  ],
  ['did not see that kind', report({ [DB]: { 'C-1': 'passed' } }, { scanCoverage: { failedGVRPulls: [{}] } })],
])('a failure stays open when its control %s', async ([, later]) => {
  const { scan } = await agent();
  await scan(report({ [WEB]: { 'C-1': 'failed' } }));
  expect(await scan(later, 1)).toContain(`known C-1 ${WEB}`);
});

test("a deleted resource's failure is fixed, but not by another cluster's scan", async () => {
  const { scan } = await agent();
  await scan(report({ [WEB]: { 'C-1': 'failed' } }));
  expect(await scan(report({ [DB]: { 'C-1': 'passed' } }, { clusterName: 'other' }), 1)).toEqual([]);
  expect(await scan(report({ [DB]: { 'C-1': 'passed' } }), 1)).toEqual([`fixed C-1 ${WEB}`]);
});

test('generated names fold onto their owner, and chosen names stay', async () => {
  const pods = ['web-7d9c6b5f4d-x2x9k', 'web-7d9c6b5f4d-b4bzq', 'dump-29473920-q7w2z', 'db-0', 'proxy-https'];
  const ids = [WEB, 'batch/v1/shop/Job/dump-29475360', ...pods.map((name) => `/v1/shop/Pod/${name}`)];
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' }];
  const resources = [{ resourceID: '/v1/shop/Pod/db-0', object: { metadata: { ownerReferences } } }];
  const { scan } = await agent();
  expect(await scan(report(Object.fromEntries(ids.map((id) => [id, { 'C-1': 'failed' }])), { resources }))).toEqual(
    ['/v1/shop/Pod/proxy-https', WEB, DB, 'batch/v1/shop/CronJob/dump'].map((id) => `new C-1 ${id}`),
  );
});

test('an empty or damaged scan fails, and leaves the baseline alone', async () => {
  const { scan, baseline } = await agent();
  const good = report({ [WEB]: { 'C-1': 'failed' } });
  await scan(`\uFEFF${JSON.stringify(good, null, 2).replaceAll('\n', '\r\n')}`);
  const before = readFileSync(baseline, 'utf8');
  const summaryDetails = { controls: { 'C-1': { status: 'failed' } } };
  for (const [bad, fault] of [
    ['', 'is empty'],
    [JSON.stringify(good).slice(0, 60), 'is cut short'],
    [[{ controlReports: [] }], 'format v2'],
    [{ results: [{ controls: [] }] }, 'at results.0.resourceID'],
    [report({ [WEB]: { 'C-1': 'fai1ed', 'C-2': 'passed' } }), 'at results.0.controls.0.status'],
    [{ results: [] }, 'no evaluated resource'],
    [report({ [WEB]: { 'C-1': 'skipped' } }), 'no evaluated resource'],
    [report({ [WEB]: { 'C-2': 'passed' } }, { summaryDetails }), 'results are missing'],
  ] as const)
    await expect(scan(bad, 1)).rejects.toThrow(fault);
  expect(readFileSync(baseline, 'utf8')).toBe(before);
});

test('a dry run writes nothing, a damaged baseline is set aside, and a newer one is left', async () => {
  const { scan, baseline } = await agent();
  const failing = report({ [WEB]: { 'C-1': 'failed' } });
  await scan(failing, 0, true);
  expect(existsSync(dirname(baseline))).toBe(false);
  write(baseline, '{"format":1,"ent');
  expect(await scan(failing)).toEqual([`new C-1 ${WEB}`]);
  expect(readFileSync(`${baseline}.damaged`, 'utf8')).toBe('{"format":1,"ent');
  write(baseline, '{"format":2}');
  await expect(scan(failing)).rejects.toThrow('newer agent-cpr');
});

test('the scan runs as the named account in a home that is removed, and counts only on exit 0', async () => {
  const home = scratch();
  write(join(home, 'token'), 'reader-token\r\n');
  write(join(home, 'scan.json'), JSON.stringify(report({ [WEB]: { 'C-1': 'failed' } })));
  const script = `#!/bin/sh\necho "$@" > ${home}/argv; cp "$KUBECONFIG" ${home}/seen; cp ${home}/scan.json "$9"\n`;
  write(join(home, 'kubescape'), script, 0o755);
  const yaml = `kubernetes: {url: 'https://127.0.0.1:1', token_file: token}\nkubescape: {program: ./kubescape, frameworks: [nsa, mitre]}`;
  const context = await opsContext(yaml, {}, home);
  expect((await kubescapeSource.collect(context)).found).toMatchObject([{ rule: 'C-1', subject: WEB }]);
  const argv =
    /^scan framework nsa,mitre --format json --format-version v2 --output (\S+)\/scan.json --keep-local --kubeconfig \1\/kubeconfig\n$/;
  expect(existsSync(argv.exec(readFileSync(join(home, 'argv'), 'utf8'))![1])).toBe(false);
  expect(JSON.parse(readFileSync(join(home, 'seen'), 'utf8')).users[0].user.token).toBe('reader-token');

  write(join(home, 'kubescape'), `${script}echo "refused reader-token" >&2; exit 1`);
  await expect(kubescapeSource.collect(context)).rejects.toThrow('Kubescape exited with 1: refused [token]');
  write(join(home, 'kubescape'), '#!/bin/sh\n');
  await expect(kubescapeSource.collect(context)).rejects.toThrow("Kubescape's output does not exist");
});

test('the command needs no server or settings, and a second run leaves the report as it was', async () => {
  const user = account({ NATS_URL: 'nats://127.0.0.1:1' });
  write(join(user.home, 'scan.json'), JSON.stringify(report({ [WEB]: { 'C-1': 'failed' } })));
  const published = async () => {
    expect(await user.cpr('ops', 'run', 'kubescape', '--input', 'scan.json')).toMatchObject({ status: 0 });
    const file = readdirSync(user.home, { recursive: true, encoding: 'utf8' }).find((path) =>
      path.endsWith('kubescape.md'),
    );
    return readFileSync(join(user.home, file!), 'utf8');
  };
  const first = await published();
  expect(first).toContain(WEB);
  expect(await published()).toBe(first);
});

test.for([
  ['cluster-v3.0.48', 11],
  ['file-v3.0.3', 3],
  ['file-2022', 81],
] as const)('the sample %s has %i failures', async ([name, count], test) => {
  const input = join(scratch(), 'scan.json');
  copyFileSync(join(needSamples(test), `ops/kubescape-${name}.json`), input);
  const { found } = await kubescapeSource.collect(await opsContext('', { input }));
  expect(found).toHaveLength(count);
  expect(found.filter(({ message }) => message.includes('Unknown'))).toEqual([]);
});
