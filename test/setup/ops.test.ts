import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { OPS_AGENTS } from '@agent-cpr/ops';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { crewHost, runUp } from '../support/crew.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';
import { fileOf, json } from './mesh/support.ts';

const opsChecks = async (user) => (await json(user, 'doctor')).checks.filter(({ check }) => check === 'ops');

test('without a mesh, a dry run says what is in the way, and a real one changes nothing', async () => {
  const user = account();
  expect((await user.cpr('ops', 'install', '--dry-run')).stdout).toMatch(/Would write [^]*There is no mesh/);
  expect(await user.cpr('ops', 'install')).toMatchObject({ stderr: expect.stringContaining('There is no mesh') });
  expect(existsSync(user.env.CPR_HOME)).toBe(false);
});

test('on the mesh of cpr up, the crew is set up once, keeps edits, and writes a report with no cpr on PATH', async () => {
  const { user, succeed, runJob } = await crewHost('up', { TZ: 'Asia/Tokyo' });
  await succeed('ops', 'install', '--dry-run');
  expect(existsSync(fileOf(user, 'ops.yaml'))).toBe(false);

  const { jobs, reports_folder } = await json(user, 'ops', 'install');
  expect(jobs).toMatchObject(
    [{ name: 'facts-rune', schedule: '10 5 * * *' }, ...OPS_AGENTS].map(({ name, schedule }) => ({
      ...{ name, schedule, timezone: 'Asia/Tokyo', host: 'rune', action: 'added' },
    })),
  );
  const idle = jobs.flatMap(({ name, is_idle }) => (is_idle ? name : []));
  expect(idle).toEqual(['docs-sync', 'kubescape', 'drift', 'docs']);
  await Promise.all(['facts-rune', ...idle].map((job) => runJob(job)));
  await runJob('digest');
  expect(readFileSync(join(reports_folder, 'digest.md'), 'utf8')).toMatch(/Checked/i);

  const edits = 'jobs:\n  digest: { schedule: 0 9 * * *, script: echo mine, identity: digest }\n';
  await succeed('cron', 'apply', write(join(user.home, 'edits.yaml'), edits));
  const everything = async () => [
    await succeed('cron', 'export'),
    ...['ops.yaml', 'mesh.json', 'keys/digest.nk'].map((file) => readFileSync(fileOf(user, file), 'utf8')),
  ];
  const before = await everything();
  expect(await succeed('ops', 'install')).toMatch(/digest +0 9 \* \* \* .*kept/);
  expect(await everything()).toEqual(before);
});

test("a user's settings and jobs are respected, and a named gate gets a key, a file and a place in cpr up", async () => {
  const { user, succeed, runJob } = await crewHost('init');
  const mine = '\uFEFF# Mine.\r\nGates:\r\n  issues: reports\r\n';
  write(fileOf(user, 'ops.yaml'), 'gates: { issues: rune }\n');
  expect((await user.cpr('ops', 'install')).stderr).toContain('rune needs the role gate');
  write(fileOf(user, 'ops.yaml'), mine);
  await succeed(
    'cron',
    'apply',
    write(join(user.home, 'j.yaml'), 'jobs: { drift: { schedule: every 9h, script: date } }'),
  );
  expect(await user.cpr('ops', 'install')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/drift .*another job/),
  });
  expect(readFileSync(fileOf(user, 'ops.yaml'), 'utf8')).toMatch(
    /# Mine.\r\nGates:\r\n {2}issues: reports\r\nstate_folder: /,
  );
  expect(await opsChecks(user)).toMatchObject([
    { status: 'failed', fix: expect.stringContaining('serve gate reports') },
  ]);

  await runUp(user, 'gate');
  expect(await runJob('digest')).toMatch(/digest: .*; (created|unchanged)/);
  expect(await opsChecks(user)).toMatchObject([{ status: 'ok', message: expect.stringContaining('answer: reports') }]);
});

test("another host's facts job and gate work with keys that were invited and joined", async () => {
  const { user, succeed, runJob } = await crewHost('init');
  const other = account({ PATH: user.env.PATH });
  for (const [name, role] of [
    ['clomp', 'agent'],
    ['facts-clomp', 'ops'],
    ['posts', 'gate'],
  ]) {
    await succeed('invite', name, '--role', role);
    expect(await json(other, 'join', join(user.home, `${name}.invite`))).toMatchObject({ verified: true });
  }
  expect(existsSync(fileOf(other, 'keys/runs/posts.nk'))).toBe(false);
  write(fileOf(other, 'gates/posts.yaml'), 'kind: posts\n');
  for (const service of [['worker'], ['gate', 'posts']]) other.start([...ownProgram('cpr'), 'serve', ...service]);
  write(fileOf(user, 'ops.yaml'), 'gates: { posts: posts }\n');

  await succeed('ops', 'install');
  expect(existsSync(fileOf(user, 'gates/posts.yaml'))).toBe(false);
  await runJob('facts-clomp');
  expect((await json(user, 'facts', 'show')).hosts).toMatchObject([{ host: 'clomp' }]);
  await eventually(async () => expect(await opsChecks(user)).toMatchObject([{ status: 'ok' }]));
});
