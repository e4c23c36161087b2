import { expect, test } from 'vitest';
import { SECRET, standIns } from '../support/facts.ts';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { freePort } from '../support/scratch.ts';

test('facts are pushed, shown, digested and forgotten', async () => {
  const user = account({ PATH: standIns() });
  const { apply } = await jobMesh({ user, worker: false });
  const pushed = await user.cpr('facts', 'push');
  expect(pushed, pushed.stderr).toMatchObject({ status: 0, stdout: expect.stringContaining('has the facts of rune') });
  const shown = await user.cpr('facts', 'show', 'rune');
  expect(shown.stdout).toMatch(/web +running, healthy +nginx:1.27/);
  expect(shown.stdout).not.toContain(SECRET);

  await apply({ backup: { schedule: '0 3 * * *', script: 'backup.sh', host: 'rune' } });
  const digest = JSON.parse((await user.cpr('ops', 'run', 'digest', '--dry-run', '--json')).stdout);
  const rules = new Set(digest.findings.map(({ rule }: { rule: string }) => rule));
  expect([...rules].sort()).toEqual(['disk-full', 'guest-down', 'jobs-blocked', 'storage-full', 'unit-failed']);

  expect(await user.cpr('facts', 'forget', 'rune')).toMatchObject({ status: 0, stderr: '' });
  expect(await user.cpr('facts', 'show', 'rune')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no facts from rune'),
  });
});

test('a dry run needs no server, and a push without one fails', async () => {
  const user = account({ PATH: standIns(), NATS_URL: `nats://127.0.0.1:${await freePort()}` });
  const dry = await user.cpr('facts', 'push', '--dry-run', '--json', '--as', 'facts-nas');
  expect(JSON.parse(dry.stdout)).toMatchObject({ version: 1, host: 'nas', failed: {} });
  expect((await user.cpr('facts', 'push')).status).toBe(3);
});
