import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { collectFacts } from '@agent-cpr/ops';
import { run } from '@agent-cpr/proc';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { containerFrom } from '../../../packages/ops/src/facts/collect/docker.ts';
import { fitFacts } from '../../../packages/ops/src/facts/collect/index.ts';
import { diskPaths, parseDisks, parseMounts } from '../../../packages/ops/src/facts/collect/mounts.ts';
import { parsePorts } from '../../../packages/ops/src/facts/collect/system.ts';
import { parseFacts } from '../../../packages/ops/src/facts/parse.ts';
import { factsOf, inspected, SECRET, standIns } from '../../support/facts.ts';
import { needSamples } from '../../support/programs.ts';
import { scratch, write } from '../../support/scratch.ts';

afterEach(() => vi.unstubAllEnvs());

const shell = (PATH: string, ...args: string[]) =>
  run('sh', [resolve('bin/collect-facts.sh'), '-n', 'nas', ...args], { timeoutMs: 60_000, env: { PATH } });

/** Each gives the text that leaves the host. */
const collectors = {
  node: async (PATH: string, seconds = 50) => {
    vi.stubEnv('PATH', PATH);
    return JSON.stringify(await collectFacts('nas', seconds * 1000));
  },
  shell: async (PATH: string, seconds = 50) => (await shell(PATH, '-t', String(seconds))).stdout,
};

async function agreed(PATH: string) {
  const texts = await Promise.all([collectors.node(PATH), collectors.shell(PATH)]);
  const [ours, theirs] = texts.map((text) => ({ ...JSON.parse(text), collected_at: undefined }));
  expect(theirs).toEqual(ours);
  expect(texts.join()).not.toContain(SECRET);
  return parseFacts(JSON.parse(texts[1]));
}

test('both collectors give the same facts, and none of the planted secrets', async () => {
  const facts = await agreed(standIns());
  expect(facts.failed).toEqual({});
  expect(facts).toMatchObject({
    timezone: 'America/New_York',
    ports: [
      { protocol: 'udp', address: '127.0.0.53', port: 53 },
      { protocol: 'tcp', address: '::', port: 22 },
    ],
    failed_units: ['mnt-a\\x2db.mount'],
    docker: { version: '27.1.0', log_driver: 'json-file' },
    containers: [
      {
        ...{ name: 'web', image: 'nginx:1.27', health: 'healthy', timezone: 'Europe/Oslo', log_max_size: '10m' },
        ports: [{ port: 80, protocol: 'tcp', host_address: '::', host_port: 8080 }],
        compose: { project: 'site', config_files: ['/srv/a.yaml', 'https://git.example/b.yaml'] },
      },
    ],
    proxmox: [{ type: 'node' }, { vmid: 101, name: 'dns' }, { name: 'local', is_shared: true }],
  });
  expect(facts.disks?.[0]).toMatchObject({ used_bytes: 4096 * 999_999_900, free_bytes: 4096 * 50, used_inodes: 6 });
});

test('both collectors read any text in a container alike', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],:!|/@ \n\ta0=é😀') });
  const containers = fc.sample(fc.tuple(text, text, text), 45).map(([a, b, c], index) =>
    inspected(`c${index}`, {
      Config: { Image: `i${a}`, Env: [b, `TZ=${c}`], Labels: { [`x${a}`]: b, 'com.docker.compose.project': c } },
      Mounts: [{ Source: b, Destination: c }],
    }),
  );
  expect((await agreed(standIns({ containers: JSON.stringify(containers) }))).containers).toHaveLength(45);
});

test.for([
  ['docker-inspect.json', { name: 'redis-docker-redis-1', image: 'redis:7.0', compose: { service: 'redis' } }],
  ['docker-inspect-old.json', { name: 'project_service_1', network_mode: 'host', restart_policy: 'on-failure' }],
] as const)('both collectors read the sample %s', async ([file, first], context) => {
  const sample = (name: string) => readFileSync(join(needSamples(context), 'ops', name), 'utf8');
  const facts = await agreed(standIns({ containers: sample(file), resources: sample('pvesh-cluster-resources.json') }));
  expect(facts.containers?.[0]).toMatchObject(first);
  expect(facts.proxmox?.map(({ type }) => type)).toEqual(['qemu', 'lxc', 'lxc', 'node', 'storage']);
});

test('a program that fails costs its part, and what it said stays on the host', async () => {
  const refuse = `echo '[]'; echo ${SECRET} >&2; exit 1`;
  const facts = await agreed(
    standIns({ scripts: { docker: refuse, stat: 'exit 1', systemctl: 'echo offline; exit 1' } }),
  );
  expect(Object.keys(facts.failed).sort()).toEqual(['containers', 'disks', 'docker']);
  expect([facts.containers, facts.failed_units, facts.proxmox?.length]).toEqual([undefined, undefined, 3]);
});

describe.each(Object.entries(collectors))('the %s collector', (_, collect) => {
  test('gives up on a hung daemon and a hung mount', async () => {
    const { failed } = JSON.parse(await collect(standIns({ scripts: { docker: 'sleep 600', stat: 'sleep 600' } }), 1));
    const late = 'It did not answer in time.';
    expect(failed).toMatchObject({ docker: late, containers: late, disks: late });
  });

  test('takes output that is cut short for a failure', async () => {
    const text = await collect(standIns({ containers: JSON.stringify([inspected(), inspected()]).slice(0, -200) }));
    expect(Object.keys(JSON.parse(text).failed)).toEqual(['containers']);
    expect(text).not.toContain(SECRET);
  });
});

test('mounts lose their passwords, and only local devices are measured, once each', async () => {
  const table = `/dev/sda1 / ext4 rw,errors=remount-ro 0 0
proc /proc proc rw 0 0
tmpfs /tmp tmpfs rw 0 0
/dev/sda1 /bound ext4 rw 0 0
/dev/sdb1 /mnt/my\\040disk\\134x xfs ro 0 0
//me:${SECRET}@nas/share /mnt/nas cifs rw,password=${SECRET} 0 0
`;
  const mounts = parseMounts(table);
  expect(mounts.at(-1)).toEqual({ path: '/mnt/nas', source: '//nas/share', type: 'cifs', is_read_only: false });
  expect(diskPaths(mounts)).toEqual(['/', '/mnt/my disk\\x']);
  const cat = `[ "$1" = /proc/self/mounts ] && set -- '${write(join(scratch(), 'mounts'), table)}'; exec /bin/cat "$@"`;
  const theirs = JSON.parse(await collectors.shell(standIns({ scripts: { cat } })));
  expect(theirs.mounts).toEqual(mounts);
  expect(parseFacts(theirs).disks?.map(({ path }) => path)).toEqual(diskPaths(mounts));
});

test('the shell collector writes HOST.json into a folder, and refuses bad arguments', async () => {
  const [folder, PATH] = [scratch(), standIns()];
  expect((await shell(PATH, folder)).ok).toBe(true);
  expect(readdirSync(folder)).toEqual(['nas.json']);
  for (const args of [['-n', 'a b'], ['-t', '0'], [join(folder, 'absent')]])
    expect(await shell(PATH, ...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Usage') });
});

test('facts that are too large lose their largest part', () => {
  const containers = Array.from({ length: 2000 }, () => containerFrom(inspected()));
  const fitted = fitFacts(parseFacts(factsOf('nas', { containers, timezone: 'UTC' })));
  expect(fitted).toMatchObject({ containers: undefined, timezone: 'UTC', failed: { containers: 'It is too large.' } });
});

test('whatever the programs print, the parts have the right shape', () => {
  const word = fc.constantFrom('tcp', '0', '7', '/', '/a\\040b', '*:80', '[::]:1', 'ro', 'x', '');
  const printed = fc.array(fc.array(word, { maxLength: 8 })).map((lines) => lines.map((l) => l.join(' ')).join('\n'));
  fc.assert(
    fc.property(printed, (text) => {
      const parts = { ports: parsePorts(text), mounts: parseMounts(text), disks: parseDisks(text) };
      expect(parseFacts(factsOf('nas', parts)).failed).toEqual({});
    }),
  );
});
