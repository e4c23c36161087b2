import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { letReadsBlock, readText, tailLines } from '@agent-cpr/files';
import { expect, test } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

test('blocking reads give the same text and the same refusals', async () => {
  const folder = scratch();
  const path = write(join(folder, 'file'), '\ufeffone\r\né\r\n');
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  const readAll = () =>
    Promise.all([
      ...['file', 'none', 'pipe', '.'].map((name) => readText(join(folder, name), 1024).catch(String)),
      readText(path, 4).catch(String),
      tailLines(path, 1),
    ]);
  const usual = await readAll();
  const irregular = expect.stringContaining('not a regular file');
  expect(usual).toMatchObject([{ text: 'one\r\né\r\n' }, undefined, irregular, irregular, expect.any(String), ['é']]);
  letReadsBlock();
  expect(await readAll()).toEqual(usual);
});
