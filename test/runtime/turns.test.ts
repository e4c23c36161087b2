import { Turns } from '@agent-cpr/runtime';
import { expect, test } from 'vitest';

test('work on one key goes in order, also after a failure, and holds up no other key', async () => {
  const turns = new Turns();
  const done: string[] = [];
  await turns.take('a');
  const failing = turns.run('a', async () => {
    done.push('first');
    throw new Error('It broke.');
  });
  const next = turns.run('a', async () => done.push('second'));
  await turns.run('b', async () => done.push('other'));
  turns.release('a');

  await expect(failing).rejects.toThrow('It broke.');
  await next;
  expect([done, turns.isTaken('a')]).toEqual([['other', 'first', 'second'], false]);
});

test('one who gives up waiting is passed over', async () => {
  const [turns, stop] = [new Turns(), new AbortController()];
  await turns.take('a');
  const waits = [turns.take('a', stop.signal), turns.take('a')];
  stop.abort();
  turns.release('a');
  expect(await Promise.all(waits)).toEqual([false, true]);
});
