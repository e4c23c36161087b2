import { ForgeError } from '@agent-cpr/forge';
import { expect, test, vi } from 'vitest';
import { outage, post, report, rig } from './support.ts';

test('one issue is made, left alone, updated, closed and reopened', async () => {
  const { gate, state } = rig();
  const clean = report('No findings.', { is_clean: true });
  const outcomes = [];
  for (const request of [clean, report(), report(), report('Two.'), clean, clean, report()])
    outcomes.push((await gate.handle('ops', request)).outcome);
  expect(outcomes).toEqual(['unchanged', 'created', 'unchanged', 'updated', 'closed', 'unchanged', 'reopened']);
  expect([state.issues.length, state.writes]).toEqual([1, 4]);
});

test("a stranger's issue with the marker is passed over, unless it is adopted", async () => {
  const theirs = {
    number: 1,
    url: '',
    author: 'eve',
    title: 'x',
    body: '<!-- ops-report:digest -->',
    state: 'open',
  } as const;
  for (const [adopt, number] of [
    [{}, 2],
    [{ digest: 1 }, 1],
  ] as const) {
    const { gate, state } = rig({ adopt });
    state.issues.push({ ...theirs });
    expect(await gate.handle('ops', report())).toMatchObject({ number });
  }
  await expect(rig({ adopt: { digest: 7 } }).gate.handle('ops', report())).rejects.toThrow('no issue 7 to adopt');
});

test('calls at once, through two gates on one folder, make one issue', async () => {
  const { gate, open, state } = rig();
  await Promise.all([gate, gate, open(), open()].map((one) => one.handle('ops', report())));
  expect(state.writes).toBe(1);
});

test('a retry after a lost reply finds the issue that was made', async () => {
  const { gate, state } = rig();
  state.losesReply = true;
  expect(await gate.handle('ops', report())).toMatchObject({ outcome: 'queued' });
  expect(await gate.retry(vi.fn())).toMatchObject([{ outcome: 'unchanged', number: 1 }]);
});

test('the latest checked request outlasts an outage and a restart', async () => {
  const { gate, open, state } = rig();
  state.failure = outage();
  expect(await gate.verify()).toBe('Cannot reach the forge.');
  for (const body of ['Old.', 'New.']) expect((await gate.handle('ops', report(body))).outcome).toBe('queued');
  state.failure = new ForgeError('forbidden', 'Revoked.');
  await expect(gate.handle('ops', report('Refused.'))).rejects.toThrow('Revoked.');
  state.failure = undefined;
  expect(await open().retry(vi.fn())).toMatchObject([{ outcome: 'created' }]);
  expect(state.issues[0].body).toContain('New.');
  expect((await gate.handle('ops', { op: 'status' })).detail).toContain('0 requests waiting');
});

test('a forge that asks for a pause is left alone', async () => {
  const { gate, state } = rig();
  state.failure = new ForgeError('busy', 'Slow down.', { isTransient: true, retryAfterMs: 600_000 });
  await gate.handle('ops', report());
  await gate.retry(vi.fn());
  expect([(await gate.handle('ops', report())).outcome, state.calls]).toEqual(['queued', 1]);
});

test('a gate that could merge writes nothing, whenever it learns of that', async () => {
  const { gate, open, state } = rig();
  await gate.verify();
  state.failure = outage();
  await gate.handle('ops', report());
  Object.assign(state, { failure: undefined, canMerge: true });
  for (const attempt of [() => open().verify(), () => gate.handle('ops', report()), () => gate.retry(vi.fn())])
    await expect(attempt()).rejects.toMatchObject({ code: 'config', message: expect.stringContaining('could merge') });
  expect(state.writes).toBe(0);
});

test('a queued report with a private address is dropped when the repo turns out to be public', async () => {
  const { gate, state } = rig();
  state.failure = outage();
  await gate.handle('ops', report('At 10.1.2.3.'));
  Object.assign(state, { failure: undefined, isPrivate: false });
  const onProblem = vi.fn();
  for (let round = 0; round < 2; round++) await gate.retry(onProblem);
  expect(onProblem.mock.calls).toMatchObject([[{ message: 'Refused: line 1 holds a private address.' }]]);
  expect(state.writes).toBe(0);
});

test("a post goes under the gate's folder as it is, and its title closes no issue", async () => {
  const { gate, state } = rig({ kind: 'posts', posts_folder: './content/posts/' });
  await gate.handle('ops', post('# Hi\r\n\r\nAsk @bob.', { title: 'Fixes #1\n[skip ci]' }));
  expect(state.changes).toMatchObject([
    {
      title: 'Fixes #\u200b1 [\u200bskip ci]',
      files: [{ path: 'content/posts/hello.md', content: '# Hi\n\nAsk @bob.\n' }],
    },
  ]);
  for (const path of ['../x.md', '.gitea/workflows/x.md', 'a/b.md', 'x.yml', 'a..md'])
    await expect(gate.handle('ops', post(undefined, { path }))).rejects.toThrow('not the name of a post');
});

test('a sender may use only its own names, at a gate of the right kind', async () => {
  const { gate, state } = rig({ kind: 'branches', repos: ['Me/*'] });
  const branch = { op: 'branch', repo: 'me/app', branch: 'k3s' } as const;
  const forbidden = [
    ['eve', branch],
    ['constructor', branch],
    ['ops', { ...branch, branch: 'k3s2' }],
    ['ops', { ...branch, repo: 'you/app' }],
    ['ops', report()],
  ] as const;
  for (const [sender, request] of forbidden)
    await expect(gate.handle(sender, request)).rejects.toMatchObject({ code: 'forbidden' });
  await gate.handle('ops', branch);
  expect(state.branches).toEqual(['me/app:k3s']);
});
