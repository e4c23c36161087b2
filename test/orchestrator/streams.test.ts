import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { JOB_LIMITS } from '@agent-cpr/calls';
import { expect, test } from 'vitest';
import { Letters } from '../../services/orchestrator/src/mail/letters.ts';
import { newLetter } from '../../services/orchestrator/src/mail/rules.ts';
import { Mirror } from '../../services/orchestrator/src/store/mirror.ts';
import { Streams } from '../../services/orchestrator/src/store/streams.ts';
import { LOGIN, startStore } from '../support/jobs.ts';
import { eventually, scratch } from '../support/scratch.ts';

test.each([1, 3] as const)('the store keeps its promises on %i servers', async (size) => {
  const { servers } = await startStore(size);
  const writers = await Promise.all(servers.map(async ({ client }) => Streams.open(await client(LOGIN))));
  const [streams] = writers;
  await eventually(() => streams.ensure(size), 50_000);

  // Of those who race for a record one wins, and it is the winner's that is kept.
  const subject = 'store.state.job.raced';
  for (let round = 0; round < 10; round++) {
    const { won, kept } = await eventually(async () => {
      const seq = (await streams.get('state', subject))?.seq ?? 0;
      const racers = Array.from({ length: 12 }, (_, racer) => writers[racer % size].put(subject, `${racer}`, seq));
      const seqs = await Promise.all(racers);
      const winners = seqs.flatMap((seq, racer) => (seq ? { subject, seq, data: `${racer}` } : []));
      return { won: winners, kept: await streams.get('state', subject) };
    });
    expect(won).toEqual([kept]);
  }

  // A read is sent as base64, which takes it past max_payload.
  const large = 'x'.repeat(JOB_LIMITS.callBytes);
  const seq = (await eventually(() => streams.put('store.state.staged.large', large)))!;
  for (const reader of writers)
    expect((await eventually(() => reader.from('state', seq)))?.data).toHaveLength(large.length);

  await eventually(() => streams.remove('state', 'store.state.staged.large', seq - 1));
  expect(await streams.get('state', 'store.state.staged.large')).toMatchObject({ seq });
  await eventually(() => streams.remove('state', 'store.state.staged.large', seq));
  expect(await streams.get('state', 'store.state.staged.large')).toBeUndefined();
  expect(await streams.get('state', subject)).toBeDefined();
});

test('a task is found again when the mail has gone back further than the mark of what is done', async () => {
  const { servers, folders, restart } = await startStore();
  const open = async () => {
    const streams = await Streams.open(await servers[0].client(LOGIN));
    await streams.ensure(1);
    const mirror = new Mirror(streams);
    await mirror.verify();
    return new Letters(streams, mirror, () => undefined).load();
  };
  const posting = { from: 'rune', context: undefined, hops: 0, nowMs: Date.now(), expiryMs: 60_000 };
  const letter = (id: string) =>
    newLetter({ to: 'clomp', id, text: '', intent: 'review', expected_action: 'reply' }, posting);
  const letters = await open();
  const early = await letters.add(letter('early'));
  for (let count = 0; count < 200; count++) await letters.add({ ...letter(`${count}`), state: 'completed' });
  await letters.add(letter('late'));
  const [mail, saved] = [join(folders[0], 'jetstream/$G/streams/cpr-mail'), scratch()];
  cpSync(mail, saved, { recursive: true });
  await letters.update(early.task, (one) => ({ ...one, state: 'completed' }));
  await letters.keepUp();

  await servers[0].stop();
  rmSync(mail, { recursive: true });
  cpSync(saved, mail, { recursive: true });
  await restart();
  expect((await open()).open.map(({ messages }) => messages[0].id).sort()).toEqual(['early', 'late']);
});
