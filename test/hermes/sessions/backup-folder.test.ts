import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findBackup, newBackupPath, pruneBackups } from '@agent-cpr/hermes';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch, write } from '../../support/scratch.ts';

test('the newest backup of the exact id is found, also after the clock was set back', async () => {
  const folder = join(scratch(), 'backups');
  expect(await findBackup(folder, 'a')).toBeUndefined();
  write(newBackupPath(folder, 'a'), '');
  vi.setSystemTime(0);
  onTestFinished(() => void vi.useRealTimers());
  const ids = ['a', 'A', 'b-a', 'a.b', 'a:b', '語'.repeat(200)];
  const paths = ids.map((id) => write(newBackupPath(folder, id), ''));
  expect(await Promise.all(ids.map((id) => findBackup(folder, id)))).toEqual(paths);
});

test('pruning keeps the newest 100, and files that are not backups', async () => {
  const folder = scratch();
  const paths = Array.from({ length: 103 }, (_, index) => write(newBackupPath(folder, `s${index % 7}`), ''));
  write(`${paths[50]}.partial`, '');
  write(join(folder, 'mine.db'), '');
  await pruneBackups(folder);
  expect(readdirSync(folder).sort()).toEqual([...paths.slice(3).map((path) => basename(path)), 'mine.db']);
});
