import { expect, test } from 'vitest';
import { subjectsFrom } from '../../../packages/ops/src/kubernetes/health/subjects.ts';
import { judgeWorkloads } from '../../../packages/ops/src/kubernetes/health/workloads.ts';
import { judgeNode } from '../../../packages/ops/src/kubernetes/health/nodes.ts';
import { judgePod } from '../../../packages/ops/src/kubernetes/health/pods.ts';
import { controllerSchema, nodeSchema, podSchema } from '../../../packages/ops/src/kubernetes/objects.ts';
import { excessesOf } from '../../../packages/ops/src/kubernetes/rights.ts';

const policy = { nowMs: Date.UTC(2026, 2, 1), grace: 15 * 60_000, look_back: 86_400_000, events_min: 3 };
const ago = (minutes: number) => new Date(policy.nowMs - minutes * 60_000).toISOString();
const ended = (reason: string, minutes: number, more = {}) => ({
  containerStatuses: [
    { name: 'app', restartCount: 9, lastState: { terminated: { reason, finishedAt: ago(minutes) } }, ...more },
  ],
});
const waiting = (reason: string) => ({ containerStatuses: [{ name: 'app', state: { waiting: { reason } } }] });

test.for([
  ['crashed a moment ago', {}, ended('Error', 1), ['crash-loop']],
  ['restarted often, but is ready', {}, ended('Error', 1, { ready: true }), []],
  ['ran out of memory today', {}, ended('OOMKilled', 60, { ready: true }), ['oom-killed']],
  ['ran out of memory last week', {}, ended('OOMKilled', 9000, { ready: true }), []],
  ['has succeeded', {}, { phase: 'Succeeded', ...ended('Error', 1) }, []],
  ['is just starting', { creationTimestamp: ago(1) }, { phase: 'Pending' }, []],
  ['has waited an hour', { creationTimestamp: ago(60) }, { phase: 'Pending' }, ['pod-pending']],
  ['was evicted today', { creationTimestamp: ago(60) }, { phase: 'Failed', reason: 'Evicted' }, ['pod-evicted']],
  ['lacks its image', {}, waiting('ErrImagePull'), ['image-pull']],
  ['lacks a secret', {}, waiting('CreateContainerConfigError'), ['container-start']],
  ['has failed, with no owner', {}, { phase: 'Failed' }, ['pod-failed']],
  ['has failed under a Job', { ownerReferences: [{ kind: 'Job', name: 'j' }] }, { phase: 'Failed' }, []],
  ['does not go away', { deletionTimestamp: ago(60) }, {}, ['pod-terminating']],
] as const)('judges a pod that %s', ([, metadata, status, rules]) => {
  const pod = podSchema.parse({ metadata: { name: 'p', ...metadata }, spec: {}, status });
  expect(judgePod(pod, policy).map(({ rule }) => rule)).toEqual(rules);
});

test.for([
  [['Failed', 'Complete'], 60, []],
  [['Complete', 'Failed'], 120, ['job-failed']],
  [['Complete', 'Running'], 120, []],
  [[], 120, ['cronjob-no-success']],
] as const)('judges a CronJob by its last run: %j', ([ends, succeededAgo, rules]) => {
  const object = (kind: string, metadata: object, status: object) => ({
    kind,
    ...controllerSchema.parse({ metadata, spec: {}, status }),
  });
  const ownerReferences = [{ kind: 'CronJob', name: 'dump' }];
  const jobs = ends.map((type, index) =>
    object(
      'Job',
      { name: `j${index}`, creationTimestamp: ago(121 - 60 * index), ownerReferences },
      { conditions: [{ type, status: 'True' }] },
    ),
  );
  const cronJob = object(
    'CronJob',
    { name: 'dump' },
    { lastScheduleTime: ago(61), lastSuccessfulTime: ago(succeededAgo) },
  );
  const subjectOf = subjectsFrom({ Pod: [], ReplicaSet: [], Job: jobs });
  const found = judgeWorkloads({ controllers: [cronJob, ...jobs], pods: [], subjectOf }, policy);
  expect(found).toMatchObject(rules.map((rule) => ({ rule, subject: 'CronJob dump' })));
});

test.for([
  ['get', '', 'pods', []],
  ['create', 'authorization.k8s.io', 'selfsubjectrulesreviews', []],
  ['get', 'metrics.k8s.io', '*', []],
  ['watch', '', 'secrets', ['secrets']],
  ['get', '', '*/exec', ['exec']],
  ['create', '', 'pods/exec', ['exec']],
  ['create', '', 'serviceaccounts/token', ['write']],
  ['impersonate', '', 'users', ['write']],
  ['*', '*', '*', ['secrets', 'exec', 'write']],
] as const)('a grant of %s in "%s" on %s exceeds reading by %j', ([verb, group, resource, excesses]) => {
  expect(excessesOf({ verbs: [verb], apiGroups: [group], resources: [resource] })).toEqual(excesses);
});

test.for([
  [
    'Deployment',
    { replicas: 0 },
    { conditions: [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }] },
    ['rollout-stuck warning'],
  ],
  ['DaemonSet', {}, { numberReady: 1, desiredNumberScheduled: 2 }, ['unavailable warning']],
  ['DaemonSet', {}, { numberReady: 2, desiredNumberScheduled: 2 }, []],
  ['CronJob', { suspend: true }, {}, ['cronjob-suspended info']],
] as const)('judges a %s with %j and %j', ([kind, spec, status, expected]) => {
  const controllers = [{ kind, ...controllerSchema.parse({ metadata: { name: 'c' }, spec, status }) }];
  const found = judgeWorkloads({ controllers, pods: [], subjectOf: () => 'c' }, policy);
  expect(found.map(({ rule, severity }) => `${rule} ${severity}`)).toEqual(expected);
});

test('a ready node can still be under pressure, and cordoned', () => {
  const conditions = Object.entries({ Ready: 'True', DiskPressure: 'True', MemoryPressure: 'False' }).map(
    ([type, status]) => ({ type, status }),
  );
  const node = nodeSchema.parse({ metadata: { name: 'n' }, spec: { unschedulable: true }, status: { conditions } });
  expect(judgeNode(node)).toMatchObject([{ rule: 'node-condition', key: 'DiskPressure' }, { rule: 'node-cordoned' }]);
});
