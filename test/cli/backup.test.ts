import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@agent-cpr/client';
import { expect, onTestFinished, test } from 'vitest';
import { backupLines } from '../../packages/client/src/cron/backup-format.ts';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort, scratch, write } from '../support/scratch.ts';

test('a backup carries jobs, pauses, history and output to an empty server, and no slot runs again', async () => {
  const [old, fresh] = await Promise.all([jobMesh(), jobMesh()]);
  const folder = scratch();
  const [file, starts] = [join(folder, 'mesh.backup'), join(folder, 'starts')];
  const slots = () => readFileSync(starts, 'utf8').trim().split('\n');
  await old.apply({
    beat: { schedule: 'every 1s', script: `echo $CPR_SLOT >> ${starts}`, catch_up: 'all' },
    resting: { schedule: 'every 7d', script: 'echo kept' },
  });
  const { run } = await old.runNow('resting');
  await old.call('pause', { job: 'resting' });
  await eventually(async () => expect((await old.runsOf('beat')).map(({ outcome }) => outcome)).toContain('ok'));
  await old.call('halt', {});
  const history = (await old.runsOf('beat')).filter(({ outcome }) => outcome === 'ok');

  write(file, 'precious', 0o644);
  expect((await old.user.cpr('backup', file)).status).toBe(1);
  expect(readFileSync(file, 'utf8')).toBe('precious');
  expect(await old.user.cpr('backup', file, '--force')).toMatchObject({ status: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);

  expect(await old.user.cpr('restore', file)).toMatchObject({ status: 1, stderr: expect.stringContaining('already') });
  expect(await fresh.user.cpr('restore', file)).toMatchObject({ status: 0 });
  expect(await fresh.call('export', {})).toEqual(await old.call('export', {}));
  expect(await fresh.call('show', { job: 'resting' })).toMatchObject({ state: 'paused', last: { run } });
  expect((await fresh.call('output', { job: 'resting', run })).output).toContain('kept');

  const before = slots().length;
  await fresh.call('unhalt', {});
  await eventually(() => expect(slots().length).toBeGreaterThan(before));
  expect(await fresh.runsOf('beat')).toEqual(expect.arrayContaining(history));
  const all = slots();
  expect(all).toEqual([...new Set(all)]);
});

test('a file that is cut, damaged or newer is refused before any server is asked', async () => {
  const folder = scratch();
  const config = write(join(account().home, 'config.yaml'), 'name: rune');
  const client = await connect({ config, servers: `nats://127.0.0.1:${await freePort()}`, lazy: true });
  onTestFinished(() => client.close());
  const records = (async function* () {
    for (const name of ['a', 'b']) yield { subject: `store.state.job.${name}`, data: '{"n":1}' };
  })();
  const lines: string[] = [];
  for await (const line of backupLines(records, { file: '', created_at: 'now', records: 0, sha256: '' }))
    lines.push(line);
  const whole = lines.join('');
  const restore = (text: string) => client.cron.restore(write(join(folder, 'copy'), text));

  for (const intact of [whole, `\ufeff${whole.replaceAll('\n', '\r\n')}`])
    await expect(restore(intact)).rejects.toMatchObject({ code: 'no_server' });
  for (let length = 0; length < whole.length - 1; length += 7)
    await expect(restore(whole.slice(0, length))).rejects.toThrow('Nothing was restored');
  await expect(restore(whole.replace('job.b', 'job.c'))).rejects.toThrow('checksum');
  await expect(restore(whole.replace(lines[1], ''))).rejects.toThrow('checksum');
  await expect(restore(whole + whole)).rejects.toThrow('damaged');
  await expect(restore(whole.replace('"version":1', '"version":2'))).rejects.toThrow('newer');

  await expect(client.cron.backup(join(folder, 'failed'))).rejects.toMatchObject({ code: 'no_server' });
  expect(readdirSync(folder)).toEqual(['copy']);
});
