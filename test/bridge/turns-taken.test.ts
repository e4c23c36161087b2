import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { TURNS_KEPT, TurnsTaken } from '../../services/bridge/src/turns-taken.ts';
import { scratch } from '../support/scratch.ts';

const open = (path: string) => TurnsTaken.open(path, pino({ level: 'silent' }));
const asked = (...ids: string[]) => ({
  task: 'task',
  messages: ids.map((id) => ({ id, role: 'user' as const, text: '', at: '' })),
});

test('a turn is remembered by its message, unless it did not start, and half a line does no harm', async () => {
  const path = join(scratch(), 'turns');
  const taken = await open(path);
  await taken.add(asked('first'));
  appendFileSync(path, '\n+12');
  for (const id of ['second', 'put back']) await taken.add(asked(id));
  await taken.remove(asked('put back'));
  const again = await open(path);
  const known = [['first'], ['second'], ['put back'], ['first', 'more']].map((ids) => again.has(asked(...ids)));
  expect(known).toEqual([true, true, false, false]);
});

test('only the latest turns are remembered', async () => {
  const path = join(scratch(), 'turns');
  await (await open(path)).add(asked('oldest'));
  appendFileSync(path, Array.from({ length: TURNS_KEPT - 1 }, (_, index) => `\n+${index}`).join(''));
  const taken = await open(path);
  expect(taken.has(asked('oldest'))).toBe(true);
  await taken.add(asked('newest'));
  const again = await open(path);
  expect([again.has(asked('oldest')), again.has(asked('newest'))]).toEqual([false, true]);
});

test('a disk that does not take the record says so', async () => {
  const path = join(scratch(), 'turns');
  const taken = await open(path);
  mkdirSync(path);
  expect(await taken.add(asked('one'))).toBe(false);
});
