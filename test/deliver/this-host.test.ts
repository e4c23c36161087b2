import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { deliver } from '@agent-cpr/deliver';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch, write } from '../support/scratch.ts';
import { notice } from './notices.ts';

const command = (run: string | string[], timeoutMs = 30_000) => ({
  kind: 'command' as const,
  run,
  folder: scratch(),
  timeoutMs,
});

test('a file is made private, and gets a line of JSON for each notice', async () => {
  const path = join(scratch(), 'new/alerts.jsonl');
  for (const id of ['a', 'b']) await deliver({ kind: 'file', path }, notice({ id, text: 'x\ny' }));
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ id: 'a', text: 'x\ny', agent: 'rune' }, { id: 'b' }]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('half a line in a file does not spoil the next', async () => {
  const path = write(join(scratch(), 'alerts.jsonl'), '{"id":"to');
  await deliver({ kind: 'file', path }, notice());
  expect(JSON.parse(readFileSync(path, 'utf8').split('\n')[1]).id).toBe('n1');
});

test('a folder in place of the file fails for good', async () => {
  const path = scratch();
  const { failure } = await deliver({ kind: 'file', path }, notice());
  expect(failure).toEqual({ isPermanent: true, reason: `Cannot write ${path} (EISDIR).` });
});

test('a command gets the text on stdin and the fields as variables, and no NATS login', async () => {
  vi.stubEnv('NATS_PASSWORD', 'hunter2');
  onTestFinished(() => void vi.unstubAllEnvs());
  const target = command('cat > text; env > variables');
  const text = '$(echo a); `echo b`';
  expect((await deliver(target, notice({ title: text, text }))).failure).toBeUndefined();
  expect(readFileSync(join(target.folder, 'text'), 'utf8')).toBe(`${text}\n`);
  const variables = readFileSync(join(target.folder, 'variables'), 'utf8');
  expect(variables.split('\n')).toEqual(
    expect.arrayContaining([`CPR_NOTICE_TITLE=${text}`, 'CPR_NOTICE_AGENT=rune', 'CPR_NOTICE_ID=n1']),
  );
  expect(variables).not.toContain('hunter2');
});

test('a command need not read a long text', async () => {
  expect((await deliver(command(['true']), notice({ text: '語'.repeat(60_000) }))).failure).toBeUndefined();
});

test.for([
  ['echo no route >&2; exit 3', false, 'The command exited with 3: no route'],
  ['./missing.sh', true, 'exited with 127'],
  [['no-such-notifier'], true, 'Cannot run no-such-notifier (ENOENT).'],
] as [string | string[], boolean, string][])(
  'the command %s fails, for good: %s',
  async ([run, isPermanent, reason]) => {
    expect((await deliver(command(run), notice())).failure).toEqual({
      isPermanent,
      reason: expect.stringContaining(reason),
    });
  },
);

test('a command that hangs is ended', async () => {
  const { failure } = await deliver(command('sleep 600', 100), notice());
  expect(failure).toEqual({ isPermanent: false, reason: 'The command did not end within 100ms.' });
});
