import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { mailMesh } from '../support/mail.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort, scratch, write } from '../support/scratch.ts';

const json = ({ stdout }: { stdout: string }) => JSON.parse(stdout);

test('ask prints the answer alone, without terminal escapes, and the flags reach the receiver', async () => {
  const { user, answer } = await mailMesh();
  const flags = ['--intent', 'Action-Request', '--reply-to', 'earlier', '--context', 'ops', '--id', 'm1'];
  const asking = user.start([...ownProgram('cpr'), 'ask', 'clomp', '-', ...flags], { input: '\ufeffIs it done?\r\n' });
  const task = await answer({ answer: '\x1b]0;title\x07\x1b[31mYes.\x1b[0m' });
  expect(task).toMatchObject({
    ...{ from: 'operator', intent: 'action_request', expected_action: 'reply' },
    ...{ reply_to_task_id: 'earlier', context: 'ops', messages: [{ id: 'm1', text: 'Is it done?\r\n' }] },
  });
  expect(await asking.ended).toMatchObject({ status: 0, stdout: 'Yes.\n' });
  const again = await user.cpr('ask', 'clomp', 'Is it done?', '--id', 'm1', '--json');
  expect(json(again)).toMatchObject({ task: task.task, state: 'completed', answer: 'Yes.' });
  const other = await user.cpr('ask', 'clomp', 'And now?', '--id', 'm1');
  expect(other).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('used for another text') });
});

test('ask says at once that the receiver is not ready, and an interrupted wait leaves the task to cpr task', async () => {
  const { user, beat, answer } = await mailMesh();
  await beat({ problem: 'The gateway is dead' });
  const asking = user.start([...ownProgram('cpr'), 'ask', 'clomp', 'Hello?', '--expires', '2h', '--json']);
  await asking.printed(
    /clomp(.s bridge is down| is not ready: The gateway is dead\.).* waits until .*\(in (2h|1h 59m)/,
  );
  asking.child.kill('SIGINT');
  const ended = await asking.ended;
  expect([ended.status, json(ended)]).toMatchObject([0, { state: 'submitted', answer: null }]);

  const waiting = user.cpr('task', json(ended).task, '--wait');
  await answer({ state: 'failed', reason: 'The model is away.' });
  expect(await waiting).toMatchObject({ status: 1, stdout: expect.stringContaining('failed. The model is away.') });
});

test('a told message is pending until it is canceled, and one that has ended cannot be', async () => {
  const { user, beat, answer } = await mailMesh();
  const told = json(await user.cpr('tell', 'clomp', 'The deploy is over.', '--json'));
  expect(told).toMatchObject({ state: 'submitted', answer: null, expected_action: 'acknowledge' });
  await eventually(async () => {
    await beat({ url: 'http://127.0.0.1:8081' });
    expect((await user.cpr('peers')).stdout).toMatch(
      /clomp: up, 1 pending task\n {2}address: the mesh, and http:\/\/127.0.0.1:8081\n {2}auth: mesh login; last contact: /,
    );
  });
  expect(await user.cpr('task', told.task, '--cancel')).toMatchObject({ status: 0 });

  const asking = user.cpr('ask', 'clomp', 'Restart it.');
  const { task } = await answer({ state: 'input-required', answer: 'Which one?' });
  expect(await asking).toMatchObject({ stdout: 'Which one?\n', stderr: expect.stringContaining(`--task ${task}`) });
  const goingOn = user.cpr('ask', 'clomp', 'The gateway.', '--task', task);
  expect((await answer({ answer: 'Done.' })).task).toBe(task);
  expect((await goingOn).stdout).toBe('Done.\n');
  expect(await user.cpr('task', task, '--cancel')).toMatchObject({ status: 1 });
});

test('a secret is redacted before it is stored, and a private passage is not sent at all', async () => {
  const passage = 'On Tuesday I told nobody about the letter from the clinic.';
  const diary = join(scratch(), 'diary.md');
  write(diary, `${passage}\n`);
  const { user, call } = await mailMesh({ bridge: { private: [diary] } });
  expect(await user.cpr('tell', 'clomp', `Listen: ${passage}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('diary.md'),
  });
  await user.cpr('tell', 'clomp', 'It logs in with FAKESECRET-nats-password today.');
  const { tasks } = await call('list-tasks', {});
  expect(tasks).toHaveLength(1);
  expect(tasks[0].messages[0].text).toMatch(/^It logs in with (?!FAKE).* today\.$/);
  expect(await user.cpr('ask', 'nobody', 'Hello?')).toMatchObject({ status: 1 });
});

test('wrong usage exits with 2, and a missing server with 3', async () => {
  const { cpr } = account({ NATS_URL: `nats://127.0.0.1:${await freePort()}` });
  const runs = await Promise.all([
    cpr('ask', 'clomp', ' '),
    cpr('ask', 'no one', 'Hello?'),
    cpr('tell', 'clomp', 'Hello', '--intent', 'gossip'),
    cpr('tell', 'clomp', 'x'.repeat(50_001)),
    cpr('task', '../x'),
    cpr('ask', 'clomp', 'Hello?'),
  ]);
  expect(runs.map(({ status }) => status)).toEqual([2, 2, 2, 2, 2, 3]);
});
