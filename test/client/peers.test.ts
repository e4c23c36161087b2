import { connect } from '@agent-cpr/client';
import { expect, onTestFinished, test } from 'vitest';
import { mailMesh } from '../support/mail.ts';
import { eventually } from '../support/scratch.ts';

async function connected() {
  const mesh = await mailMesh();
  const client = await connect({ config: mesh.user.configFile });
  onTestFinished(() => client.close());
  return { ...mesh, client, peers: client.peers };
}

test('an ask that runs out of time returns the open task, which can be waited for, listed and canceled', async () => {
  const { peers, answer } = await connected();
  const open = await peers.ask('clomp', 'Is it done?', { waitMs: 20 });
  expect(open).toMatchObject({ state: 'submitted', answer: null });
  const waiting = peers.task(open.task, { waitMs: 50_000 });
  await answer({ answer: 'Yes.' });
  expect(await waiting).toMatchObject({ state: 'completed', answer: 'Yes.' });

  const told = await peers.tell('clomp', 'Thanks.');
  expect(told).toMatchObject({ intent: 'notification', expected_action: 'acknowledge' });
  expect(await peers.list()).toContainEqual(expect.objectContaining({ name: 'clomp', pending: 1 }));
  expect((await peers.cancel(told.task)).state).toBe('canceled');
  expect((await peers.tasks({ state: 'completed' })).tasks).toMatchObject([{ task: open.task }]);
  expect(await peers.conversations()).toMatchObject([{ tasks: 2, pending: 0 }]);
});

test('an agent confirms the answer that it waited for, and gets as a message the one that it did not', async () => {
  const { user, answer, call } = await mailMesh();
  await call('bridge-beat', { token: null, backend: 'test' }, 'rune');
  const client = await connect({ config: user.configFile, sender: 'rune' });
  onTestFinished(() => client.close());
  const [taken] = await Promise.all([client.peers.ask('clomp', 'one'), answer({ answer: '1' })]);
  expect(taken).toMatchObject({ from: 'rune', answer: '1' });
  expect(taken).not.toHaveProperty('is_owed');

  const leaving = new AbortController();
  const left = await client.peers.ask('clomp', 'two', {
    signal: leaving.signal,
    onTask: () => setImmediate(() => leaving.abort()),
  });
  await answer({ answer: '2' });
  await eventually(async () => {
    const late = (await call('list-tasks', {})).tasks.filter(({ kind }) => kind === 'answer');
    expect(late).toMatchObject([{ to: 'rune', reply_to_task_id: left.task }]);
  });
});

test('asks made before and during a restart of the server and the orchestrator are each stored once, and answered', async () => {
  const { peers, store, orchestrator, startOrchestrator, answer } = await connected();
  const before = peers.ask('clomp', 'one');
  await eventually(async () => expect((await peers.tasks()).total).toBe(1));
  orchestrator.child.kill('SIGKILL');
  await store.servers[0].stop();
  const during = peers.ask('clomp', 'two');
  await store.restart();
  await startOrchestrator();
  await answer({ answer: '1' });
  await answer({ answer: '2' });
  expect([(await before).answer, (await during).answer]).toEqual(['1', '2']);
  expect((await peers.tasks()).total).toBe(2);
});

test('a message that nobody confirms fails with the id that makes a resend safe', async () => {
  const { peers, orchestrator } = await connected();
  orchestrator.child.kill('SIGSTOP');
  await expect(peers.tell('clomp', 'Hello', { id: 'm7', timeoutMs: 100 })).rejects.toMatchObject({
    code: 'timeout',
    message: expect.stringContaining('the id m7'),
  });
  orchestrator.child.kill('SIGCONT');
  await peers.tell('clomp', 'Hello', { id: 'm7' });
  expect((await peers.tasks()).total).toBe(1);
});
