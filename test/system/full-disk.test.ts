import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { codesOf, patient } from '../support/daemon.ts';
import { SAMPLE_SESSIONS } from '../support/hermes.ts';
import { account } from '../support/processes.ts';

test('on a full disk the daemon answers, says so, and does not stop a gateway that could not start again', async (context) => {
  if (process.getuid?.() !== 0 && !process.env.CI) context.skip('mounting a small disk needs root');
  const user = account();
  const disk = join(user.home, '.hermes');
  mkdirSync(disk);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'tmpfs', disk]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', disk]));
  const { daemon, first } = await patient({ user });
  expect(() => writeFileSync(join(disk, 'filler'), Buffer.alloc(9 * 1024 * 1024))).toThrow('ENOSPC');

  const params = { confirm: true, session_id: SAMPLE_SESSIONS.corrupt };
  for (const command of ['restart-gateway', 'kill-session'])
    expect((await daemon.ask(command, params)).error.message).toContain('is full');
  const status = await daemon.status();
  expect(status.gateway).toMatchObject({ state: 'running', pid: first.pid });
  expect(codesOf(status)).toContain('disk_full');

  rmSync(join(disk, 'filler'));
  expect((await daemon.ask('restart-gateway', params)).result.old_pid).toBe(first.pid);
});
