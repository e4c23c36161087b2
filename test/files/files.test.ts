import { execFileSync } from 'node:child_process';
import { appendFileSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { JsonLines, readText, RecordFile, tailLines, writeAtomically, yamlCutoff } from '@agent-cpr/files';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { scratch, write } from '../support/scratch.ts';

const schema = z.object({ n: z.number() });

test('a tail has whole lines only', async () => {
  const path = write(join(scratch(), 'log'), `${'secret'.repeat(100_000)}\r\none\r\ntwo\r\n`);
  expect([await tailLines(path, 10), await tailLines(path, 1), await tailLines(`${path}.none`, 1)]).toEqual([
    ['one', 'two'],
    ['two'],
    undefined,
  ]);
});

test('a named pipe is refused rather than waited for', async () => {
  const path = join(scratch(), 'pipe');
  execFileSync('mkfifo', [path]);
  await expect(readText(path, 100)).rejects.toThrow('not a regular file');
});

test('replacing a file keeps its mode and the link to it', async () => {
  const target = write(join(scratch(), 'file'), 'old', 0o640);
  const { mode } = statSync(target);
  symlinkSync(target, `${target}.link`);
  await writeAtomically(`${target}.link`, 'new');
  expect([readFileSync(target, 'utf8'), statSync(target).mode, lstatSync(`${target}.link`).isSymbolicLink()]).toEqual([
    'new',
    mode,
    true,
  ]);
});

test('a record ignores unknown fields, reports damage, and never overwrites a newer format', async () => {
  const path = write(join(scratch(), 'record.json'), '{"format":1,"n":1,"later":true}');
  const record = new RecordFile(path, schema);
  expect(await record.read()).toEqual({ n: 1 });
  write(path, '{"form');
  expect([await record.read(), record.problem]).toEqual([undefined, expect.stringContaining('damaged')]);
  write(path, '{"format":2}');
  expect([await record.write({ n: 2 }), await record.read(), record.problem]).toEqual([
    false,
    { n: 2 },
    expect.stringContaining('newer'),
  ]);
  expect(readFileSync(path, 'utf8')).toBe('{"format":2}');
});

test('YAML is cut off early where it is too deep or all errors, and nowhere else', () => {
  expect(yamlCutoff(`a: ${'['.repeat(100_000)}`, 32)).toEqual({ offset: 37, isTooDeep: true });
  expect(yamlCutoff(`a: ${']'.repeat(100_000)}`, 32)).toEqual({ offset: 104, isTooDeep: false });
  expect(yamlCutoff('a:\n  b: [[1], "[[[["]\n'.repeat(500), 4)).toBeUndefined();
});

test('a record of lines survives half a line and a rotation, and a follower gets each line once', async () => {
  const lines = new JsonLines(join(scratch(), 'events.jsonl'), schema);
  const start = await lines.end();
  await lines.append({ n: 1 });
  appendFileSync(lines.path, '{"n":');
  const first = await lines.readFrom(start);
  await lines.append({ n: 2 });
  const second = await lines.readFrom(first.cursor);
  appendFileSync(lines.path, '\n'.repeat(4 * 1024 * 1024));
  await lines.append({ n: 3 });
  expect([first, second, await lines.readFrom(second.cursor)].map(({ values }) => values)).toEqual([
    [{ n: 1 }],
    [{ n: 2 }],
    [{ n: 3 }],
  ]);
  expect(await lines.readAll()).toEqual({ values: [{ n: 1 }, { n: 2 }, { n: 3 }], skipped: 1 });
});
