import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram, shellQuote } from '@agent-cpr/proc';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { account } from '../support/processes.ts';
import { receiver } from '../support/receivers.ts';
import { eventually, freePort, write } from '../support/scratch.ts';
import { workerMesh } from '../worker/support.ts';

const isRoot = process.getuid?.() === 0;

test("under cpr up, a run does not find the operator's key in the usual config folder", async () => {
  const user = account({ CPR_HOME: '' });
  const port = await freePort();
  const up = user.start([...ownProgram('cpr'), 'up', '--port', `${port}`, '--only', 'nats,orchestrator,worker']);
  await up.printed(/^ready/m);
  const cron = ['--nats', `nats://127.0.0.1:${port}`, 'cron'];
  const add = (name: string, script: string) => [...cron, 'add', name, '--schedule', 'every 30d', '--script', script];
  const line = (args: string[]) => [...ownProgram('cpr'), ...args].map(shellQuote).join(' ');
  // `cpr` declines to add a job from a run by itself. Listing takes a key and nothing else.
  const script = `${line(add('inner', 'true'))} 2>/dev/null || ${line([...cron, 'list'])}`;
  expect(await user.cpr(...add('outer', script))).toMatchObject({ status: 0 });

  const { status, stdout, stderr } = await user.cpr(...cron, 'run', 'outer', '--wait');
  expect([status, stdout + stderr]).toEqual([
    1,
    expect.stringMatching(/The script exited with \d: .*(refused|does not let)/s),
  ]);
  const listed = (await user.cpr(...cron, 'list')).stdout;
  expect([listed.includes('outer'), listed.includes('inner')]).toEqual([true, false]);
});

test("a run as another user gets its context, and cannot read the worker's config", async ({ skip }) => {
  if (!isRoot) skip('it needs root');
  const { once, user } = await workerMesh();
  await once({ script: 'echo 93%' }, 'disk');
  const script = `id -un; echo $USER; cat "$CPR_CONTEXT_DIR/disk.txt"; test ! -r ${user.configFile}`;
  expect(await once({ script, run_as: 'nobody', context_from: ['disk'] })).toMatchObject({
    outcome: 'ok',
    output: 'nobody\nnobody\n93%\n',
  });
});

/** An account whose worker keeps its state on a disk of its own. */
function onSmallDisk({ skip }: TestContext, size: string) {
  const user = account();
  const folder = join(user.env.CPR_HOME, 'state/worker');
  mkdirSync(folder, { recursive: true });
  try {
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs', folder], { stdio: 'ignore' });
  } catch {
    skip('it needs the right to mount');
  }
  onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
  return { user, folder };
}

test('a worker with a full disk leaves the runs to another, and cron status says so', async (context) => {
  const { user, folder } = onSmallDisk(context, '2m');
  const { once, startWorker, call } = await workerMesh({ user });
  await startWorker('clomp');
  const findings = async () => (await call('status', {})).findings.filter(({ code }) => code === 'worker_disk_full');
  expect(() => writeFileSync(join(folder, 'filler'), Buffer.alloc(2 * 1024 * 1024))).toThrow(/ENOSPC/);
  await eventually(async () => expect(await findings()).toMatchObject([{ severity: 'warning' }]));
  for (let run = 0; run < 4; run++)
    expect(await once({ script: 'true' })).toMatchObject({ outcome: 'ok', worker: 'clomp' });

  rmSync(join(folder, 'filler'));
  await eventually(async () => expect(await findings()).toEqual([]));
});

test('on a full disk nothing is started, and jobs go on once there is room', async (context) => {
  const { user, folder } = onSmallDisk(context, '256k');
  const { once } = await workerMesh({ user });
  expect(() => writeFileSync(join(folder, 'filler'), Buffer.alloc(256 * 1024))).toThrow(/ENOSPC/);
  // Its result takes what was left of the journal's last page.
  await once({ script: 'seq 5000' });
  expect(await once({ script: 'touch ran' })).toMatchObject({
    failure: 'setup',
    reason: expect.stringContaining('ENOSPC'),
  });
  expect(existsSync(join(user.home, 'ran'))).toBe(false);
  rmSync(join(folder, 'filler'));
  expect(await once({ script: 'echo back' })).toMatchObject({ outcome: 'ok' });
});

test('the real hermes send delivers to a Mattermost on loopback, and attaches no file', async ({ skip }) => {
  const bin = process.env.HERMES_BIN || skip('HERMES_BIN is not set');
  const user = account();
  const server = await receiver(() => ({
    status: 201,
    body: { id: 'post1' },
    headers: { 'content-type': 'application/json' },
  }));
  write(
    join(user.home, '.hermes/.env'),
    `MATTERMOST_URL=${server.origin}\nMATTERMOST_TOKEN=FAKESECRET-token\nMATTERMOST_HOME_CHANNEL=town\n`,
  );
  const picture = write(join(user.home, 'a.png'), 'private');
  const { once } = await workerMesh({ user, config: { gateway: { bin } } });
  const origin = { agent: 'rune', platform: 'mattermost', chat: '42' };
  const { delivery } = await once({ script: `echo MEDIA:${picture}`, origin, deliver: ['origin', 'all'] });
  expect(delivery).toMatchObject([
    { target: 'origin', status: 'delivered' },
    { target: 'mattermost', status: 'delivered' },
  ]);
  expect(server.bodies()).toMatchObject(
    ['42', 'town'].map((channel_id) => ({ channel_id, message: expect.stringContaining(`MEDIA :${picture}`) })),
  );
});
