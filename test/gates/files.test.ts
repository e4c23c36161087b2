import { execFileSync } from 'node:child_process';
import { chmodSync, linkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parseGateSettings, postRequest, readOwnedFile, reportRequest } from '@agent-cpr/gates';
import { expect, test } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

test("only a plain file of the caller's own is read", async () => {
  const [folder, uid] = [scratch(), process.getuid!()];
  const at = (name: string) => join(folder, name);
  const good = write(at('real/a.md'), '\ufeffText', 0o644);
  symlinkSync(good, at('link'));
  symlinkSync(at('real'), at('via'));
  linkSync(write(at('other'), 'x', 0o644), at('hard'));
  execFileSync('mkfifo', [at('pipe')]);
  chmodSync(write(at('open'), 'x'), 0o666);
  write(at('big'), 'x'.repeat(8), 0o644);
  write(at('utf16'), Buffer.from('\ufeffa', 'utf16le'), 0o644);
  expect(await readOwnedFile(good, uid, 7)).toBe('Text');
  await expect(readOwnedFile(good, uid + 1, 7)).rejects.toThrow('does not belong');
  const refusals = {
    link: 'is a symbolic link',
    'via/a.md': 'a folder on the way',
    hard: 'hard link',
    pipe: 'not a regular',
    real: 'not a regular',
    open: 'others may write',
    big: 'over 7 bytes',
    utf16: 'not UTF-8',
    none: 'ENOENT',
  };
  for (const [name, why] of Object.entries(refusals))
    await expect(readOwnedFile(at(name), uid, 7)).rejects.toThrow(why);
});

test.for([
  ['# Disks\r\n\r\nNo findings. \r\n\r\nChecked: a.', 'Disks', true],
  ['no findings.', 'name', true],
  ['# Disks\n\nNo findings.\nBut one.', 'Disks', false],
  ['# Disks\n\nOne.\n\nNo findings.', 'Disks', false],
  ['', 'name', false],
] as const)('the report %j has its title and state', ([text, title, is_clean]) => {
  expect(reportRequest('name', text)).toMatchObject({ title, is_clean });
});

test("a post's title is in its front matter, or its heading", () => {
  for (const text of ['---\r\nTitle: "A: b"\r\n---\r\n', '+++\ntitle = "A: b"\n+++\n', '---\ndate: 1\n---\n\n# A: b\n'])
    expect(postRequest('/x/a.md', text)).toMatchObject({ path: 'a.md', title: 'A: b' });
});

test('settings are read as people save them, and a fault names its line', () => {
  const parse = (source: string) => parseGateSettings('g', '/etc/g.yaml', source, '/state');
  expect(parse('Kind: Issues\r\nSenders:\r\n  ops: a, b\r\nadopt:\r\nforge:\r\n')).toMatchObject({
    senders: { ops: ['a', 'b'] },
  });
  expect(() => parse('kind: posts\nforge: {url: "http://127.0.0.1", token_file: t}')).toThrow(
    'g.yaml:2: forge needs a repo',
  );
});
