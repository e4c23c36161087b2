import { expect, test } from 'vitest';
import { Directory } from '../../services/orchestrator/src/mail/directory.ts';
import { Letters } from '../../services/orchestrator/src/mail/letters.ts';
import { claimed, finished, newLetter } from '../../services/orchestrator/src/mail/rules.ts';
import { Mirror } from '../../services/orchestrator/src/store/mirror.ts';
import { Streams } from '../../services/orchestrator/src/store/streams.ts';
import { startNats } from '../support/nats.ts';
import { scratch } from '../support/scratch.ts';

async function copies() {
  const nats = await startNats({ config: `jetstream { store_dir: "${scratch()}", max_file_store: 2G }` });
  const streams = await Streams.open(await nats.client());
  await streams.ensure(1);
  const open = async () => {
    const mirror = new Mirror(streams);
    await mirror.verify();
    return mirror;
  };
  return { one: await open(), other: await open(), open, streams };
}
const names = (mirror: Mirror) => [...mirror.all('bridge').keys()];

test('an agent that one orchestrator removes is gone for another that had heard it, until it comes back', async () => {
  const { one, other, open } = await copies();
  const directory = new Directory(other, () => ({ peers: {} }) as never);
  await directory.hear('clomp', { backend: 'command' } as never);
  expect(directory.peers(() => 0)).toMatchObject([{ name: 'clomp', state: 'up' }]);
  await one.sync();
  await one.remove('bridge', 'clomp');
  await other.sync();
  expect([names(one), directory.peers(() => 0), directory.hasBridge('clomp')]).toEqual([[], [], false]);

  expect(await other.put('bridge', 'clomp', {})).toBe(true);
  // It has not seen that write, so this removes nothing.
  await one.remove('bridge', 'clomp');
  await Promise.all([one.sync(), other.sync()]);
  expect([one, other, await open()].map(names)).toEqual([['clomp'], ['clomp'], ['clomp']]);
});

test('a copy that has missed more removals than are listed knows it, and is mended', async () => {
  const { one, other, open } = await copies();
  const many = Array.from({ length: 101 }, (_, index) => `agent${index}`);
  await Promise.all(many.map((name) => one.put('bridge', name, {})));
  await other.sync();
  for (const name of many) await one.remove('bridge', name);
  await other.sync();
  expect([one, other, await open()].map(({ hasMissedRemovals }) => hasMissedRemovals)).toEqual([false, true, false]);
  await other.verify();
  expect([names(other), other.hasMissedRemovals]).toEqual([[], false]);
});

test('a deposed leader, which has not seen the claim of a turn, does not drop its answer', async () => {
  const { one, other, streams } = await copies();
  const deposed = await new Letters(streams, one, () => undefined).load();
  const posting = { from: 'rune', context: undefined, hops: 0, nowMs: Date.now(), expiryMs: 60_000 };
  const { task } = await deposed.add(
    newLetter({ to: 'clomp', id: 'one', text: 'Hello.', intent: 'notification', expected_action: 'reply' }, posting),
  );
  const leader = await new Letters(streams, other, () => undefined).load();
  await leader.update(task, (letter) => claimed(letter, '1.1', Date.now()));

  const result = { task, token: '1.1', state: 'completed', answer: 'Hello yourself.' } as const;
  await deposed.update(task, (letter) => finished(letter, result, Date.now(), 60_000));
  await leader.keepUp();
  expect(await leader.get(task)).toMatchObject({ state: 'completed', answer: 'Hello yourself.' });
});
