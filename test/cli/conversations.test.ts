import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { account, type Account } from '../support/processes.ts';
import { write } from '../support/scratch.ts';

const entry = (id: number, question: string, reply: string) =>
  `## 10:00:00 | task:t${id}\n\n**← clomp:** ${question}\n\n**→ reply:** ${reply}\n\n---\n`;

function plant({ home }: Account) {
  const folder = join(home, '.hermes/a2a_conversations');
  write(join(home, '.hermes/.env'), 'SOME_KEY=planted-in-dotenv\n');
  write(join(folder, 'clomp/2026-04-01.md'), entry(0, 'Is the \x1b[2JDisk full?', 'Use planted-in-dotenv'));
  write(join(folder, 'clomp/2026-04-02.md'), Array.from({ length: 210 }, (_, id) => entry(id, 'Hi', 'Ho')).join(''));
  write(join(folder, '2026-04-03.md'), entry(0, 'Who am I?', 'No idea.').replace('clomp', ''));
  return folder;
}

test('a dry run needs no server, and names a file that it cannot use', async () => {
  const user = account();
  write(join(plant(user), 'clomp/notes.md'), 'Hello');
  const { stdout, status } = await user.cpr('conversations', 'import', '--dry-run', '--rename', 'clomp=pal');
  expect(stdout).toMatch(
    /^Would import 212 exchanges .*\n {2}http:unknown +1\n {2}http:pal +211\n.*notes.md: Its name/,
  );
  expect(status).toBe(1);
});

test("the plugin's files are imported once, and can be listed, shown, searched and exported", async () => {
  const { user } = await jobMesh({ worker: false });
  const cpr = async (...args: string[]) => {
    const { stdout, stderr } = await user.cpr('conversations', ...args);
    return stdout + stderr;
  };
  plant(user);
  expect(await cpr('import')).toContain('212 new, 0 known');
  expect(await cpr('import')).toContain('0 new, 212 known');

  const file = write(join(user.home, 'out.md'), 'old', 0o644);
  const [listed, shown, found, unknown, exported] = await Promise.all([
    cpr(),
    cpr('show', 'Clomp', '--limit', '2'),
    cpr('search', 'the disk'),
    cpr('show', 'nobody'),
    cpr('export', 'clomp', '--output', file),
  ]);
  expect(listed).toMatch(/http:clomp, rune +211 +0 +2026-04-02 10:00:00/);
  expect(shown).toMatch(/^These are the latest 2\./);
  expect(shown.match(/\| Ho/g)).toHaveLength(2);
  expect(found).toBe(
    '2026-04-01 10:00:00 UTC · http:clomp → rune · task t0 · unknown · completed\n  http:clomp\n  | Is the Disk full?\n',
  );
  expect(unknown).toContain('There is no conversation with "nobody"');
  expect(exported).toContain('Wrote 211 exchanges');
  expect(readFileSync(file, 'utf8')).toContain('**rune:**\n\n```text\nUse [redacted]\n```');
  expect(statSync(file).mode & 0o777).toBe(0o600);
});
