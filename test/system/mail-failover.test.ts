import { connectWith } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { expect, onTestFinished, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { eventually } from '../support/scratch.ts';

test('on a cluster, a turn in hand and a waiting message outlast the loss of the leader and of a server', async () => {
  const config = { orchestrator: { lease: '2s' } };
  const { user, call, store, orchestrator, startOrchestrator } = await jobMesh({ size: 3, worker: false, config });
  await startOrchestrator();
  const client = await connectWith(await loadConfig({}, user.env), { lazy: true });
  onTestFinished(() => client.close());
  const insist = <Result>(step: () => Promise<Result>) => eventually(step, 120_000);
  const claim = (token: string) =>
    insist(async () => (await call('claim-task', { token }, 'clomp')).task ?? expect.fail('Nothing waits.'));
  const finish = (task: string, token: string) =>
    insist(() => call('finish-task', { task, token, state: 'completed', answer: token }, 'clomp'));

  await insist(() => call('bridge-beat', { token: null, backend: 'test' }, 'clomp'));
  const asked = client.peers.ask('clomp', 'First', { waitMs: 240_000 });
  const first = await claim('one');
  const second = await client.peers.tell('clomp', 'Second');
  orchestrator.child.kill('SIGKILL');
  await store.servers[1].stop();

  await finish(first.task, 'one');
  expect((await claim('two')).task).toBe(second.task);
  await finish(second.task, 'two');
  expect(await asked).toMatchObject({ task: first.task, state: 'completed', answer: 'one' });
  expect((await insist(() => call('list-tasks', {}))).total).toBe(2);
});
