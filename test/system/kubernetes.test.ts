import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kubernetesSources, readCluster } from '@agent-cpr/ops';
import { expect, test } from 'vitest';
import { opsContext } from '../support/ops.ts';
import { eventually, scratch, write } from '../support/scratch.ts';
import { startKubernetes } from './support/kubernetes.ts';

const now = new Date().toISOString().replace(/\.\d+/, '');
const env = [
  { name: 'TZ', value: 'Europe/Oslo' },
  { name: 'PASSWORD', value: 'hunter2' },
];
const pod = { containers: [{ name: 'app', image: 'web:1.2', env }] };
const selected = {
  selector: { matchLabels: { app: 'web' } },
  template: { metadata: { labels: { app: 'web' } }, spec: pod },
};
const job = { template: { spec: { ...pod, restartPolicy: 'Never' } } };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const object = (apiVersion: string, kind: string, name: string, rest: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const ownedBy = (apiVersion: string, kind: string, name: string) => ({
  ownerReferences: [{ apiVersion, kind, name, uid: name, controller: true }],
});
const node = (name: string, status: string) =>
  object('v1', 'Node', name, {
    status: { conditions: [{ type: 'Ready', status }], nodeInfo: { kubeletVersion: 'v1.34.3' } },
  });
const event = (name: string, type: string, reason: string, count: number) =>
  object('v1', 'Event', `${name}.${reason.toLowerCase()}`, {
    type,
    reason,
    count,
    lastTimestamp: now,
    involvedObject: { kind: 'Pod', namespace: 'default', name },
  });

const STAGED = [
  ...[node('n1', 'True'), node('n2', 'True'), node('n3', 'Unknown')],
  object(
    'apps/v1',
    'Deployment',
    'web',
    { spec: { replicas: 2, ...selected } },
    { annotations: { 'meta.helm.sh/release-name': 'shop' } },
  ),
  object('apps/v1', 'ReplicaSet', 'web-r', { spec: selected }, ownedBy('apps/v1', 'Deployment', 'web')),
  ...['web-a', 'web-b'].map((name) =>
    object('v1', 'Pod', name, { spec: pod }, ownedBy('apps/v1', 'ReplicaSet', 'web-r')),
  ),
  object('v1', 'Pod', 'shell', {
    spec: { ...pod, volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'used' } }] },
  }),
  ...['used', 'unused'].map((name) => object('v1', 'PersistentVolumeClaim', name, { spec: claim })),
  object('batch/v1', 'CronJob', 'dump', { spec: { schedule: '@daily', jobTemplate: { spec: job } } }),
  object('batch/v1', 'Job', 'dump-1', { spec: job }, ownedBy('batch/v1', 'CronJob', 'dump')),
  ...[event('web-a', 'Warning', 'BackOff', 2), event('web-b', 'Warning', 'BackOff', 2)],
  ...[event('shell', 'Warning', 'Unhealthy', 1), event('shell', 'Normal', 'Pulled', 50)],
];

test('the shipped account finds staged trouble page by page, and is reported once it may do more', async (test) => {
  const { url, caFile, kubectl } = await startKubernetes(test);
  kubectl('apply -f -', readFileSync('examples/kubernetes-reader.yaml', 'utf8'));
  kubectl('apply --validate=false -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: STAGED }));
  const stage = (what: string, status: object) =>
    kubectl(`patch ${what} --subresource=status --type=merge -p ${JSON.stringify({ status })}`);
  const crashing = {
    name: 'app',
    image: 'web:1.2',
    imageID: '',
    ready: false,
    restartCount: 7,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
  };
  stage('pod web-a web-b', { phase: 'Running', containerStatuses: [crashing] });
  const conditions = ['FailureTarget', 'Failed'].map((type) => ({
    type,
    status: 'True',
    reason: 'BackoffLimitExceeded',
  }));
  stage('job dump-1', { startTime: now, conditions });

  const home = scratch();
  const token = write(join(home, 'token'), kubectl('create token ops-reader -n agent-cpr'));
  const yaml = `kubernetes: {url: '${url}', ca_file: ${caFile}, token_file: token, page_size: 2}`;
  const context = () => opsContext(yaml, { nowMs: Date.now() + 3_600_000 }, home);
  const collect = async (name: string) =>
    kubernetesSources.find((one) => one.name === `kubernetes-${name}`)!.collect(await context());
  const lines = async (name: string) =>
    (await collect(name)).found
      .map(({ severity, rule, subject, key = '' }) => `${severity} ${rule} ${subject} ${key}`.trim())
      .sort();

  await eventually(async () => expect(await collect('access')).toEqual({ found: [] }));
  expect(await lines('nodes')).toEqual(['critical node-not-ready Node n3']);
  expect(await lines('events')).toEqual(['warning warning-events Deployment default/web BackOff']);
  expect(await lines('workloads')).toEqual([
    'critical crash-loop Deployment default/web app',
    'critical unavailable Deployment default/web',
    'warning claim-pending PersistentVolumeClaim default/used',
    'warning job-failed CronJob default/dump',
    'warning pod-pending Pod default/shell',
  ]);
  const cluster = await readCluster(await context());
  expect(cluster.nodes.map(({ kubeletVersion }) => kubeletVersion)).toEqual(['v1.34.3', 'v1.34.3', 'v1.34.3']);
  expect(cluster.workloads).toMatchObject([
    { kind: 'Deployment', name: 'web', images: ['web:1.2'], labels: { 'meta.helm.sh/release-name': 'shop' } },
    { kind: 'CronJob', name: 'dump', containers: [{ timeZone: 'Europe/Oslo' }] },
    { kind: 'Pod', name: 'shell' },
  ]);
  expect(JSON.stringify(cluster)).not.toContain('hunter2');

  const reader = '--serviceaccount=agent-cpr:ops-reader';
  for (const [namespace, grant] of [
    ['kube-system', '--verb=get --resource=secrets --resource-name=one'],
    ['default', '--verb=create --resource=pods/exec'],
    ['kube-public', '--verb=create --resource=configmaps'],
  ]) {
    kubectl(`create role more -n ${namespace} ${grant}`);
    kubectl(`create rolebinding more -n ${namespace} --role=more ${reader}`);
  }
  await eventually(async () =>
    expect(await lines('access')).toEqual([
      'critical can-exec Account in cluster default',
      'critical can-read-secrets Account in cluster kube-system',
      'critical can-write Account in cluster kube-public',
    ]),
  );
  kubectl(`create clusterrolebinding all --clusterrole=cluster-admin ${reader}`);
  const everywhere = ['exec', 'read-secrets', 'write'].map((right) => `critical can-${right} Account in cluster`);
  await eventually(async () => expect(await lines('access')).toEqual(everywhere));

  kubectl('delete clusterrolebinding all agent-cpr-ops-reader');
  await eventually(async () => expect((await collect('access')).failures?.[0].message).toContain('prove nothing'));
  await expect(collect('nodes')).rejects.toThrow('403 Forbidden');
  write(token, 'expired');
  await expect(collect('access')).rejects.toThrow('401 Unauthorized');
});
