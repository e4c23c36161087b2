import { expect, test } from 'vitest';
import { collectLateAnswers } from '@agent-cpr/peers';
import { caller, friendAt, TOKEN } from '../peers/remote/caller.ts';
import { v1Peer } from '../peers/remote/servers.ts';
import { jobMesh } from '../support/jobs.ts';
import { eventually } from '../support/scratch.ts';
import { loadConfig } from '@agent-cpr/config';
import { bot } from './bot.ts';

test('a bot lists, discovers and calls a remote peer while NATS is down', async () => {
  const peer = await v1Peer();
  const { user, config } = await caller(friendAt(peer.url));
  const { call } = await bot(user, config.nats.servers[0]);
  const [listed, card, answered] = await Promise.all([
    call('a2a_list'),
    call('a2a_discover', { name: '', url: peer.url }),
    call('a2a_call', { url: peer.url, message: 'hello', task_id: 'task-001', reply_to_task_id: '' }),
  ]);
  expect(listed).toMatchObject({ count: 1, agents: [{ name: 'friend', url: peer.url, has_auth: true }] });
  expect(card).toMatchObject({ agent_name: 'friend', skills: [{ name: 'Disks' }] });
  expect(answered).toMatchObject({ isError: false, state: 'completed', response: 'echo hello', source: peer.url });
  expect(await call('a2a_call', { message: 'to nobody' })).toMatchObject({ error: { code: 'bad_request' } });
});

test('on a mesh, a bot asks both kinds of peer, gets a late answer once, and obeys a halt', async () => {
  const peer = await v1Peer();
  const { user } = await caller();
  const mesh = await jobMesh({ user, worker: false, config: { bridge: friendAt(peer.url) } });
  for (const name of ['rune', 'clomp']) await mesh.call('bridge-beat', { token: null, backend: 'command' }, name);
  const { call } = await bot(user, mesh.store.urls[0]);
  expect((await call('a2a_list')).agents).toMatchObject([{ name: 'clomp' }, { name: 'friend' }]);
  expect(await call('a2a_discover', { name: 'clomp' })).toMatchObject({ agent_name: 'clomp', dialect: 'mesh' });

  const { task_id } = await call('a2a_call', { name: 'Clomp', message: `Is ${TOKEN} valid?`, wait_seconds: 0 });
  const { task } = await mesh.call('claim-task', { token: 'one' }, 'clomp');
  expect(task).toMatchObject({ task: task_id, from: 'rune' });
  expect(task.messages[0].text).not.toContain(TOKEN);
  await mesh.call('finish-task', { task: task_id, token: 'one', state: 'completed', answer: 'No.' }, 'clomp');
  expect(await call('a2a_task', { task_id })).toMatchObject({ state: 'completed', response: 'No.', source: 'clomp' });

  const late = await call('a2a_call', { name: 'friend', message: 'slow', wait_seconds: 0 });
  expect(late).toMatchObject({ isError: false, state: 'working', response: null });
  peer.release();
  const config = await loadConfig({});
  const round = () => collectLateAnswers(config, (verb, params) => mesh.call(verb, params, 'rune'), 0, Infinity);
  const tasksOf = async (party: string) => (await mesh.call('list-tasks', { party }, 'rune')).tasks;
  await eventually(async () => {
    await round();
    expect(await tasksOf('http:friend')).toMatchObject([{ kind: 'record', answer: 'echo slow' }]);
  });
  await round();
  expect(await tasksOf('http:remote-answers')).toMatchObject([
    { to: 'rune', reply_to_task_id: late.task_id, messages: [{ text: expect.stringContaining('echo slow') }] },
  ]);

  await mesh.call('halt', {});
  expect(await call('a2a_call', { name: 'friend', message: 'hi' })).toMatchObject({ error: { code: 'forbidden' } });
});
