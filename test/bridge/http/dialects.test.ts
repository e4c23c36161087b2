import { SendMessageRequest, Task, TaskState } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory } from '@a2a-js/sdk/client';
import { A2AClient } from 'sdk03/client';
import { expect, test } from 'vitest';
import { eventually } from '../../support/scratch.ts';
import { endpoint, eventsOf, legacy, TOKENS, v03, v1 } from './support.ts';

const fetchImpl: typeof fetch = (url, init) => {
  const headers = new Headers(init?.headers);
  headers.set('authorization', `Bearer ${TOKENS.ann}`);
  return fetch(url, { ...init, headers });
};

test("the SDK's 1.0 and 0.3 clients find the card, send, stream, get and cancel", async () => {
  const { url } = await endpoint();
  const client = await new ClientFactory({ transports: [new JsonRpcTransportFactory({ fetchImpl })] }).createFromUrl(
    url,
  );
  const task = (await client.sendMessage(SendMessageRequest.fromJSON(v1('hello')))) as Task;
  expect(Task.toJSON(task)).toMatchObject({ artifacts: [{ parts: [{ text: 'Heard: hello' }] }] });
  expect(await client.getTask({ id: task.id, tenant: '' })).toEqual(task);
  const kinds = [];
  for await (const { payload } of client.sendMessageStream(SendMessageRequest.fromJSON(v1('hi'))))
    kinds.push(payload?.$case);
  expect(kinds.join(' ')).toMatch(/^task (statusUpdate )?artifactUpdate statusUpdate$/);
  const asked = (await client.sendMessage(SendMessageRequest.fromJSON(v1('ask')))) as Task;
  const canceled = await client.cancelTask({ id: asked.id, tenant: '', metadata: undefined });
  expect(canceled.status?.state).toBe(TaskState.TASK_STATE_CANCELED);

  const old = await A2AClient.fromCardUrl(`${url}.well-known/agent-card.json`, { fetchImpl });
  const events = [];
  for await (const event of old.sendMessageStream(v03('ask') as never)) events.push(event);
  expect(events.at(-1)).toMatchObject({
    final: true,
    status: { state: 'input-required', message: { parts: [{ kind: 'text', text: 'Which disk?' }] } },
  });
  const taskId = (events[0] as { id: string }).id;
  const done = { id: taskId, status: { state: 'completed' }, artifacts: [{ parts: [{ text: 'Heard: sda' }] }] };
  expect(await old.sendMessage(v03('sda', { taskId }) as never)).toMatchObject({ result: done });
  expect(await old.getTask({ id: taskId })).toMatchObject({ result: { ...done, kind: 'task' } });
});

test('tasks follow the rules of 1.0: history, contexts, parts, lists and error codes', async () => {
  const { rpc, codeOf } = await endpoint();
  const first = v1('ask');
  const { id, contextId } = (await rpc('SendMessage', first)).result.task;
  expect((await rpc('SendMessage', first)).result.task.id).toBe(id);
  expect(await codeOf('SendMessage', v1('sda', { taskId: id, contextId: 'other' }))).toBe(-32602);
  expect((await rpc('SendMessage', v1('sda', { taskId: id }))).result.task).toMatchObject({ id, contextId });
  const history = async (historyLength?: number) =>
    (await rpc('GetTask', { id, historyLength })).result.history?.map(
      ({ parts }: { parts: { text: string }[] }) => parts[0].text,
    );
  expect(await history()).toEqual(['ask', 'Which disk?', 'sda', 'Heard: sda']);
  expect(await history(2)).toEqual(['sda', 'Heard: sda']);
  expect(await history(0)).toBeUndefined();

  expect(await codeOf('CancelTask', { id })).toBe(-32002);
  expect(await codeOf('SubscribeToTask', { id })).toBe(-32004);
  expect(await codeOf('SendMessage', v1('more', { taskId: id }))).toBe(-32004);
  expect(await codeOf('GetExtendedAgentCard', {})).toBe(-32004);
  expect(await codeOf('ListTaskPushNotificationConfigs', { taskId: id })).toBe(-32003);
  for (const wrong of [
    { role: 'ROLE_AGENT' },
    { parts: [{}] },
    { messageId: '' },
    { parts: [{ text: 'x'.repeat(50_001) }] },
  ])
    expect(await codeOf('SendMessage', v1('x', wrong))).toBe(-32602);
  expect((await rpc('GetTask', { id: 'a.*.>' })).error).toMatchObject({
    code: -32001,
    data: [{ reason: 'TASK_NOT_FOUND' }],
  });

  expect((await rpc('SendMessage', v1('bare'))).result.message.parts).toEqual([{ text: 'Just this.' }]);
  const files = (await rpc('SendMessage', v1('files'))).result.task;
  expect(files.artifacts[0].parts).toEqual([
    { data: { count: 42 } },
    { raw: 'aGk=', filename: 'a.txt', mediaType: 'text/plain' },
  ]);
  const page = (await rpc('ListTasks', { pageSize: 2 })).result;
  expect(page).toMatchObject({ totalSize: 3, tasks: [{ id: files.id }, {}] });
  expect(page.tasks[0].artifacts).toBeUndefined();
  expect((await rpc('ListTasks', { pageToken: page.nextPageToken })).result).toMatchObject({
    tasks: [{ id }],
    nextPageToken: '',
  });
  expect((await rpc('ListTasks', { status: 'TASK_STATE_WORKING' })).result.totalSize).toBe(0);
});

test('parallel streams see the same events, and one that leaves cancels nothing', async () => {
  const { rpc, open } = await endpoint();
  const { id } = (await rpc('SendMessage', v1('ask'))).result.task;
  const [leaver, ...stayers] = await Promise.all([1, 2, 3].map(() => open('SubscribeToTask', { id })));
  await leaver.body?.cancel();
  await rpc('SendMessage', v1('sda', { taskId: id }));
  const steps = async (response: Response) =>
    (await eventsOf(response)).map((event) => (event.task ?? event.statusUpdate)?.status.state ?? 'artifact');
  const expected = ['TASK_STATE_INPUT_REQUIRED', 'TASK_STATE_WORKING', 'artifact', 'TASK_STATE_COMPLETED'];
  expect(await Promise.all(stayers.map(steps))).toEqual([expected, expected]);
});

test("the plugin's client gets only what it can read, under its own ids, also after a restart", async () => {
  const { rpc, open, restart } = await endpoint();
  const result = (state: string, text: unknown) => ({
    id: 'task 1',
    status: { state },
    artifacts: [{ parts: [{ type: 'text', text }], index: 0 }],
  });
  const send = async (text: string) => (await rpc('tasks/send', legacy('task 1', text))).result;
  expect(await send('ask')).toEqual(result('completed', 'Which disk?'));
  expect(await send('sda')).toEqual(result('completed', 'Heard: sda'));
  expect(await send('refuse')).toEqual(result('failed', 'Not today.'));
  expect(await send(' ')).toEqual(result('failed', 'Empty message'));
  const long = await send('long');
  expect(long).toEqual(result('completed', expect.stringMatching(/^語+\n.*too long/)));
  expect(Buffer.byteLength(JSON.stringify(long))).toBeLessThan(100_000);

  const stream = await open('tasks/sendSubscribe', legacy('task 1', 'wait'));
  expect((await rpc('tasks/get', { id: 'task 1' })).result).toEqual({ id: 'task 1', status: { state: 'working' } });
  expect(await send('other')).toEqual(result('failed', expect.stringContaining('still open')));
  expect((await rpc('tasks/cancel', { id: 'task 1' })).result.status.state).toBe('canceled');
  expect((await eventsOf(stream)).at(-1)).toEqual({ id: 'task 1', status: { state: 'canceled' }, final: true });

  await send('again');
  await restart();
  const { result: kept } = await eventually(() => rpc('tasks/get', { id: 'task 1' }));
  expect(kept).toEqual(result('completed', 'Heard: again'));
});

test('a message id is a resend, until the caller has dealt with the question that it led to', async () => {
  const { rpc } = await endpoint();
  const send = async (text: string, more = {}, configuration?: object) =>
    (await rpc('SendMessage', v1(text, { messageId: 'same', ...more }, configuration))).result.task;
  const first = await send('ask');
  expect(await send('ask', { taskId: first.id })).toEqual(first);
  const answered = await send('sda', { taskId: first.id });
  expect(answered.history.slice(2)).toMatchObject([{ messageId: 'same' }, { parts: [{ text: 'Heard: sda' }] }]);
  expect(await send('sda', { taskId: first.id })).toEqual(answered);
  const second = await send('ask');
  expect(second.id).not.toBe(first.id);
  expect(await send('ask')).toEqual(second);

  const { id } = await send('wait', { messageId: 'slow' }, { returnImmediately: true });
  await rpc('CancelTask', { id });
  expect(await send('wait', { messageId: 'slow' })).toMatchObject({ id, status: { state: 'TASK_STATE_CANCELED' } });
});
