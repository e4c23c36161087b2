import { join } from 'node:path';
import { runOpsAgent } from '@agent-cpr/ops';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestAgent } from '../../../packages/ops/src/digest/agent.ts';
import { parseScriptOutput } from '../../../packages/ops/src/digest/scripts.ts';
import { fileFacts } from '../../support/facts.ts';
import { opsOptions } from '../../support/ops.ts';
import { write } from '../../support/scratch.ts';

async function digestOf(settings: object = {}) {
  const digest = { skip: ['jobs', 'gateways'], ...settings };
  const options = await opsOptions(JSON.stringify({ facts: { folder: 'facts' }, digest }));
  const run = async (nowMs = Date.now()) => {
    const { findings, reports } = await runOpsAgent(digestAgent, { ...options, nowMs });
    return { lines: findings.map((one) => `${one.rule} ${one.subject}`).sort(), findings, report: reports[0] };
  };
  fileFacts(options.home, 'well');
  return { home: options.home, run };
}

const disk = (used_bytes: number) => ({ disks: [{ path: '/', used_bytes, free_bytes: 100 - used_bytes }] });
const container = (name: string, state: string, more = {}) => ({ name, image: 'i', state, ...more });

test('the digest finds what is wrong on the hosts, and leaves the rest', async () => {
  const { home, run } = await digestOf({ ignore: ['*/tmp-*'], disks: { warning: '70%' } });
  fileFacts(home, 'nas', {
    disks: [{ path: '/', used_bytes: 71, free_bytes: 29, used_inodes: 99, free_inodes: 1 }],
    failed_units: ['backup.service'],
    containers: [
      container('loop', 'restarting'),
      container('sick', 'running', { health: 'unhealthy' }),
      container('oom', 'exited', { exit_code: 137, was_oom_killed: true }),
      container('stopped', 'exited', { exit_code: 143, health: 'unhealthy' }),
      container('tmp-1', 'exited', { exit_code: 1 }),
    ],
  });
  expect((await run()).lines).toEqual([
    ...['container-down nas/loop', 'container-down nas/oom', 'container-unhealthy nas/sick'],
    ...['disk-full nas:/', 'inodes-full nas:/', 'unit-failed nas/backup.service'],
  ]);
});

test('another day with other readings leaves the report as it is', async () => {
  const { home, run } = await digestOf();
  const collected_at = '2020-01-01T00:00:00Z';
  fileFacts(home, 'nas', { ...disk(87), collected_at });
  const first = await run();
  expect(first.lines).toEqual(['disk-full nas:/', 'facts-stale nas']);
  fileFacts(home, 'nas', { ...disk(91), collected_at });
  expect((await run(Date.now() + 86_400_000)).report).toMatchObject({
    body: first.report.body,
    published: { outcome: 'unchanged' },
  });
});

test('a host whose facts break is one finding, and its earlier ones stay until it is seen well', async () => {
  const { home, run } = await digestOf();
  fileFacts(home, 'nas', disk(99));
  await run();
  write(join(home, 'facts/nas.json'), '{');
  expect((await run()).lines).toEqual(['disk-full nas:/', 'source-failed fact-age: nas']);
  fileFacts(home, 'nas', { failed: { disks: 'It did not answer in time.' } });
  expect((await run()).lines).toEqual(['disk-full nas:/', 'source-failed disks: nas']);
  fileFacts(home, 'nas', disk(10));
  expect((await run()).lines).toEqual([]);
});

test('a script runs beside ops.yaml with a clean environment, and one that goes wrong is a finding', async () => {
  const { home, run } = await digestOf({
    scripts: {
      good: { command: ['./check'], env: { POOL: 'tank' } },
      broken: { command: 'exit 3' },
      chatty: { command: 'echo hello' },
      hung: { command: 'sleep 600', timeout: '100ms' },
      absent: { command: ['./absent'] },
    },
  });
  write(join(home, 'check'), `#!/bin/sh\necho "{\\"subject\\":\\"$POOL\\",\\"message\\":\\"[$VITEST] $PWD\\"}"`, 0o755);
  expect(Object.fromEntries((await run()).findings.map(({ subject, message }) => [subject, message]))).toEqual({
    tank: `[] ${home}`,
    'script-broken': expect.stringContaining('status 3'),
    'script-chatty': expect.stringContaining('Line 1'),
    'script-hung': expect.stringContaining('within 100ms'),
    'script-absent': expect.stringContaining('is missing'),
  });
});

test("a script's findings survive a BOM, CRLF and blank lines, up to the limit", () => {
  const text = fc.string({ minLength: 1 });
  fc.assert(
    fc.property(fc.array(fc.record({ subject: text, message: text })), (rows) => {
      const lines = rows.map((row) => `${JSON.stringify({ ...row, severity: 'Info' })}\r\n\r\n`);
      const expected = rows.map((row) => ({ ...row, severity: 'info', rule: 'script' }));
      expect(parseScriptOutput(`\ufeff${lines.join('')}`)).toEqual(expected);
    }),
  );
  expect(() => parseScriptOutput('{"subject":"a","message":"b"}\n'.repeat(1001))).toThrow('over 1000 lines');
});

test.each([
  ['disks: {warning: 99}', 'no higher than critical'],
  ['skip: [job]', 'Did you mean jobs'],
  ['edge: {endpoints: [example.org]}', 'must be a URL'],
])('the setting %s is refused', async (yaml, why) => {
  await expect(opsOptions(`digest: {${yaml}}`)).rejects.toThrow(why);
});
