import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { runOpsAgent, type Collected, type Found, type OpsAgent, type RunOptions } from '@agent-cpr/ops';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cell } from '../../packages/ops/src/core/render-report.ts';
import { jobMesh } from '../support/jobs.ts';
import { opsOptions } from '../support/ops.ts';
import { eventually } from '../support/scratch.ts';

const DAY_MS = 86_400_000;
const full = (host: string, message = 'It is over 90% full.'): Found => ({
  ...{ rule: 'disk-full', subject: `${host}:/`, scope: host, severity: 'warning', message },
});

function crew(options: RunOptions) {
  return (outcome: Collected | Error, more: Partial<RunOptions> = {}) => {
    const collect = () => (outcome instanceof Error ? Promise.reject(outcome) : Promise.resolve(outcome));
    const sources = () => [
      { name: 'disks', collect },
      { name: 'logs', collect, isConfigured: () => false },
    ];
    const agent: OpsAgent = { name: 'a', summary: '', schedule: '', reports: [{ name: 'r', title: 'Disks', sources }] };
    return runOpsAgent(agent, { ...options, ...more });
  };
}

test('with no server, a report goes to a file, which changes only when the findings do', async () => {
  const options = await opsOptions('reports_folder: out');
  const run = crew(options);
  await run({ found: [full('a')] }, { isDryRun: true });
  expect(readdirSync(options.home)).toEqual(['ops.yaml']);
  const days = [[full('a'), full('b')], [full('b'), full('a'), full('a')], []];
  const outcomes = [];
  for (const [day, found] of days.entries())
    outcomes.push((await run({ found }, { nowMs: day * DAY_MS })).reports[0].published?.outcome);
  expect(outcomes).toEqual(['created', 'unchanged', 'updated']);
  expect(readFileSync(join(options.home, 'out/r.md'), 'utf8')).toBe(
    '# Disks\n\nNo findings.\n\nChecked: disks. Not set up: logs.\n',
  );
});

test('a source that fails, wholly or for one host, is a finding and closes none', async () => {
  const run = crew(await opsOptions());
  const subjects = async (outcome: Collected | Error) => (await run(outcome)).findings.map(({ subject }) => subject);
  await run({ found: [full('a'), full('b')] });
  expect(await subjects(new Error('Refused.'))).toEqual(['a:/', 'b:/', 'disks']);
  expect(await subjects({ found: [], failures: [{ scope: 'b', message: 'Unreadable.' }] })).toEqual([
    'b:/',
    'disks: b',
  ]);
  expect(await subjects({ found: [] })).toEqual([]);
  expect(await run(new Error('Refused.'))).toMatchObject({
    ok: false,
    reports: [{ body: expect.not.stringContaining('Checked') }],
  });
});

test('a report is redacted and bounded, and says what it leaves out', async () => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const found = Array.from({ length: 3000 }, (_, host) => full(`h${host}`, `It said ${secret}`));
  const { reports, findings } = await crew(await opsOptions())({ found }, { isDryRun: true });
  expect([findings.length, JSON.stringify(findings).includes(secret)]).toEqual([3000, false]);
  expect(reports[0].body).toMatch(/no room for [\d,]+ more findings/);
  expect(reports[0].body!.length).toBeLessThan(60_000);
});

test('any text is one code span that cannot leave its cell', () => {
  const pieces = fc.constantFrom('`', '```', '|', '\\', '\n', '\r', '\u2028', '\u202e', ' ', '@rune', 'gitleaks:allow');
  fc.assert(
    fc.property(fc.array(fc.oneof(pieces, fc.string())), (parts) => {
      expect(cell(parts.join(''))).toMatch(/^(-|`[^`|\n\r\u2028\u202e]*[^`|\\\s]`)$/);
      expect(cell(parts.join(''))).not.toContain('gitleaks:allow');
    }),
  );
});

test('an acknowledged finding is set aside, also while the mesh is away, and returns at its end', async () => {
  const { user, call, store, connection } = await jobMesh({ worker: false });
  const options = await opsOptions();
  const run = crew({ ...options, config: await loadConfig({}, user.env) });
  const found = { found: [full('a')] };
  const [{ id }] = (await run(found)).findings;
  expect((await user.cpr('ops', 'findings')).stdout).toContain(`warning a:/ ${id}`);
  expect(await user.cpr('ops', 'ack', id, '--for', '2d')).toMatchObject({ status: 2 });
  expect((await user.cpr('ops', 'ack', `${id}0`, '--for', '2d', '--why', 'x')).stderr).toContain(`Did you mean ${id}?`);
  await user.cpr('ops', 'ack', id, '--for', '2d', '--why', 'Disk ordered');
  expect((await run(found)).reports[0].body).toMatch(/No findings[^]*Disk ordered \(operator\)/);

  const result = { source: 'own', agent: 'a', at: new Date().toISOString(), is_whole: true, total: 0, findings: [] };
  await call('put-findings', result, 'digest');
  await expect(call('put-findings', result, 'drift')).rejects.toMatchObject({ code: 'forbidden' });
  connection.publish('mesh.facts.rune', '{"zone": "UTC"}');
  await eventually(async () => expect((await call('facts', {})).hosts).toMatchObject([{ facts: { zone: 'UTC' } }]));
  await call('forget-ops', { host: 'rune' });
  expect((await call('facts', {})).hosts).toEqual([]);

  await store.servers[0].stop();
  const later = await Promise.all(
    [1, 3].map((days) => run(found, { nowMs: Date.now() + days * DAY_MS, isDryRun: true })),
  );
  expect(later.map(({ findings, warnings }) => [findings.length, warnings.length])).toEqual([
    [0, 1],
    [1, 1],
  ]);
  expect(existsSync(join(user.env.CPR_HOME, 'state/ops/reports/r.md'))).toBe(true);
});
