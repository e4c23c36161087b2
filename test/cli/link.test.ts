import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { write } from '../support/scratch.ts';

test('link makes programs that run with a bare PATH, and can be repeated', async () => {
  const user = account();
  expect(await user.cpr('link')).toMatchObject({ status: 0, stdout: expect.stringContaining('is not on PATH') });
  for (const name of ['a2a', 'a2a-spawn']) {
    const { stdout } = await user.start([join(user.home, '.local/bin', name), '--help'], { env: { PATH: '/none' } })
      .ended;
    expect(stdout).toContain(`usage: ${name} `);
  }
  const again = await user.cpr('link', '--json');
  expect(JSON.parse(again.stdout)).toMatchObject({ ok: true, links: Array(4).fill({ outcome: 'present' }) });
});

test('link overwrites no file, and follows no dangling link', async () => {
  const user = account();
  const other = write(join(user.home, 'my bin/a2a'), '#!/bin/sh\n', 0o755);
  symlinkSync(join(user.home, 'target'), join(user.home, 'my bin/a2a-spawn'));
  const { status, stdout } = await user.cpr('link', 'my bin');
  expect([status, stdout.match(/^Left /gm)?.length]).toEqual([1, 2]);
  expect(readFileSync(other, 'utf8')).toBe('#!/bin/sh\n');
  expect(existsSync(join(user.home, 'target'))).toBe(false);
});
