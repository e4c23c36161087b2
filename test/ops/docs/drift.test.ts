import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { driftIn, findDrift } from '../../../packages/ops/src/docs/drift/collect.ts';
import { labOf } from '../../../packages/ops/src/docs/drift/lab.ts';
import { parseFacts } from '../../../packages/ops/src/facts/parse.ts';
import { opsContext } from '../../support/ops.ts';
import { write } from '../../support/scratch.ts';

const head = (host: string) => ({ version: 1, host, collected_at: new Date().toISOString() });
const running = (name: string, image: string, more = {}) => ({ name, image, state: 'running', ...more });
const ports = [{ port: 3000, protocol: 'tcp', host_address: '', host_port: 3300 }];
const nas = {
  ...head('nas'),
  containers: [
    running('grafana', 'docker.io/grafana/grafana:11.2.0', { ports }),
    running('db', 'postgres:16-alpine'),
    running('cache', 'redis:latest'),
  ],
};
const proxmox = [
  { type: 'node', node: 'pve1', status: 'online' },
  { type: 'lxc', node: 'pve2', name: 'pihole', status: 'running' },
];
const node = { name: 'kube1', kubeletVersion: 'v1.34.3+k3s1', addresses: [] };
const cluster = {
  name: 'lab',
  nodes: [{ ...node, osImage: '', kernelVersion: '', containerRuntimeVersion: '' }],
  workloads: [
    {
      kind: 'Pod',
      namespace: 'a',
      name: 'git',
      images: ['gitea/gitea:1.25.5'],
      containers: [],
      labels: {},
      ownerKind: undefined,
    },
  ],
};
const hosts = [nas, { ...head('pi'), containers: [] }, { ...head('pve1'), proxmox }].map((facts) => parseFacts(facts));
const lab = labOf(hosts, cluster, ['oldbox']);
const messages = (post: string) => driftIn('a.md', post, lab).map(({ message }) => message);

test.each([
  ['I run **Grafana** v10.4.', 'Line 1 says that grafana is at version 10.4, but it runs 11.2.0.'],
  [
    '---\r\ntitle: x\r\n---\r\nWe are running\r\nk3s 1.29.',
    'Line 5 says that k3s is at version 1.29, but it runs 1.34.3.',
  ],
  ['\x1b[31mI run Grafana 9\x1b[0m', 'Line 1 says that grafana is at version 9, but it runs 11.2.0.'],
  ['Gitea is at version 1.2.', 'Line 1 says that gitea is at version 1.2, but it runs 1.25.5.'],
  ['[Grafana](x.md) listens on port `80`.', 'Line 1 says that grafana is on port 80, but its ports are 3000, 3300.'],
  ['Grafana runs on pi.lan.', 'Line 1 says that grafana runs on pi, but it is on nas.'],
  ['- pi hosts Gitea\n\nGitea lives on pi.', 'Lines 1, 3 say that gitea runs on pi, but it is on kube1.'],
  ['pihole runs on pve1.', 'Line 1 says that pihole runs on pve1, but it is on pve2.'],
  ['I run Samba on oldbox.', 'Line 1 says that samba runs on oldbox, but that host is retired.'],
  ['```yaml\n  image: "postgres:15.1"\n```', 'Line 2 says that the image is postgres:15.1, but it runs 16.'],
])('finds the contradiction in %j', (post, message) => expect(messages(post)).toEqual([message]));

test.each([
  'I run Grafana 11 on nas. Grafana listens on port 3300. I use Postgres 16.4.',
  'I run Redis 6. I run Plex 1.2. Postgres listens on port 1. Gitea listens on port 1.',
  'Grafana runs on Linux. Grafana runs on pve1. Plex runs on pi. Gitea runs on kube1.',
  'Grafana 9 added this. Back then\nGrafana runs on pi. By default Grafana listens on port 80.',
  'Grafana runs 24/7. I run Grafana 3 times a day. Grafana runs on pi?',
  'image: postgres:latest\nimage: redis:6\nimage: bitnami/postgres:12',
  '> I run Grafana 9.\n\n```\nI run Grafana 9.\n```',
  'I run Grafana 9. <!-- drift:ignore -->\n\nimage: postgres:9 # drift:ignore',
  '<!-- drift:off -->\n\nI run Grafana 9.\n\n<!-- drift:on -->',
  '---\nDrift: false\n---\nI run Grafana 9.',
])('says nothing of %j', (post) => expect(messages(post)).toEqual([]));

test('keeps a key, and follows its line, whatever is put before it', () => {
  fc.assert(
    fc.property(fc.array(fc.lorem()), (lines) => {
      const [found] = driftIn('a.md', [...lines, '', 'I run Grafana 9.'].join('\n'), lab);
      expect(found).toMatchObject({ key: 'version grafana 9', data: { line: String(lines.length + 2) } });
    }),
  );
});

test('contradicts nothing when nothing is known', () => {
  const word = fc.oneof(
    fc.constantFrom('I run', 'grafana', '9', 'runs on', 'pi', 'port', '\n', 'image: a:1'),
    fc.string(),
  );
  const empty = labOf([], undefined, []);
  fc.assert(fc.property(fc.array(word), (words) => driftIn('a.md', words.join(' '), empty).length === 0));
});

test('checks a folder of posts, and never takes missing facts for agreement', async () => {
  const context = await opsContext('drift:\n  folder: posts\nfacts:\n  folder: facts\n  hosts: [nas, pi]\n');
  write(join(context.home, 'posts/2026/a.md'), 'I run Grafana 9.');
  write(join(context.home, 'facts/nas.json'), JSON.stringify(nas));
  const { found, failures } = await findDrift(context);
  expect(found).toMatchObject([{ rule: 'drift-version', subject: '2026/a.md' }]);
  expect(failures).toEqual([{ scope: found[0]?.scope, message: 'There are no facts from pi.' }]);
});
