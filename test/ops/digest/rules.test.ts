import type { JobSummary, SourceResult } from '@agent-cpr/calls';
import type { FleetAgent } from '@agent-cpr/client';
import type { Found, ProxmoxResource } from '@agent-cpr/ops';
import { expect, test } from 'vitest';
import { gatewayFindings } from '../../../packages/ops/src/digest/gateways.ts';
import { jobFindings } from '../../../packages/ops/src/digest/jobs.ts';
import { summarizeScan } from '../../../packages/ops/src/digest/kubescape.ts';
import { proxmoxFindings } from '../../../packages/ops/src/digest/proxmox.ts';

const lines = (found: Found[]) => found.map(({ rule, subject }) => `${rule} ${subject}`);
const THRESHOLDS = { warning: 85, critical: 95 };

test('the newest view speaks for a Proxmox cluster, and a lost node is one finding', () => {
  const cluster = (status: string): ProxmoxResource[] => [
    { type: 'node', node: 'a', status: 'online' },
    { type: 'node', node: 'b', status },
    { type: 'qemu', node: 'b', vmid: 1, status: 'unknown' },
    { type: 'qemu', node: 'a', vmid: 2, status: 'stopped', is_template: true },
    { type: 'lxc', node: 'a', vmid: 3, status: 'running', used_bytes: 9, size_bytes: 10 },
    { type: 'storage', node: 'a', name: 'nfs', status: 'unknown' },
  ];
  const views = [
    { host: 'b', atMs: 1, value: cluster('online') },
    { host: 'a', atMs: 2, value: cluster('offline') },
  ];
  expect(lines(proxmoxFindings(views, THRESHOLDS))).toEqual(['node-down b', 'storage-full a/3', 'storage-down a/nfs']);
});

test('lone Proxmox hosts whose nodes have one name are told apart', () => {
  const value: ProxmoxResource[] = [{ type: 'lxc', node: 'pve', vmid: 1, status: 'stopped' }];
  const views = ['x', 'y'].map((host) => ({ host, atMs: 1, value }));
  expect(lines(proxmoxFindings(views, THRESHOLDS))).toEqual(['guest-down x/1', 'guest-down y/1']);
});

test.each([
  [{ last: { outcome: 'ok' }, next_at: '2030-01-01T00:00:00Z' }, []],
  [{ last: { outcome: 'timeout' } }, ['job-failed j']],
  [{ last: { outcome: 'skipped' }, state: 'backing_off' }, ['job-failed j']],
  [{ last: { outcome: 'failed' }, state: 'paused' }, []],
  [{ last: { outcome: 'ok', delivery: 'failed' } }, ['job-undelivered j']],
  [{ next_at: '2020-01-01T00:00:00Z' }, ['job-late j']],
])('the job %j gives %j', (more, expected) => {
  const job = { name: 'j', state: 'scheduled', next_at: null, last: null, ...more } as JobSummary;
  expect(lines(jobFindings(job, Date.parse('2025-01-01')))).toEqual(expected);
});

test('a gateway that runs is no finding, unless its name is shared', () => {
  const judge = (state: string, namesakes: object[] = []) =>
    lines(gatewayFindings({ agent: 'rune', state, namesakes } as FleetAgent));
  expect([judge('running'), judge('dead'), judge('running', [{}])]).toEqual([
    [],
    ['gateway-down rune'],
    ['gateway-namesake rune'],
  ]);
});

test('a scan is summed up, and one that is old, failed or missing is a finding', () => {
  const findings = [{ status: 'new' }, { status: 'known' }, {}];
  const result = { at: '2025-03-04T06:00:00Z', is_whole: false, total: 3, findings } as SourceResult;
  expect(summarizeScan(result, Date.parse('2025-04-01')).map(({ message }) => message)).toEqual([
    'No scan since 2025-03-04.',
    'The last scan failed, wholly or in part.',
    '2 failed controls, 1 of them new. See its report.',
  ]);
  expect(summarizeScan({ ...result, is_whole: true, total: 0, findings: [] }, 0)).toEqual([]);
  expect(lines(summarizeScan(undefined, 0))).toEqual(['scan-old kubescape']);
});
