import { randomUUID } from 'node:crypto';
import { isFinal, type CallInput } from '@agent-cpr/calls';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as rules from '../../services/orchestrator/src/mail/rules.ts';
import { jobMesh } from '../support/jobs.ts';
import { eventually } from '../support/scratch.ts';

/** An orchestrator, and the test as the bridges of rune and clomp. */
async function postOffice(config: Record<string, unknown> = {}) {
  const mesh = await jobMesh({ worker: false, config });
  const { call } = mesh;
  const beat = (name: string, token: string | null = null) => call('bridge-beat', { token, backend: 'test' }, name);
  await Promise.all([beat('rune'), beat('clomp')]);
  const send = (from: string, to: string, more: Partial<CallInput<'send-task'>> = {}) =>
    call('send-task', { to, id: randomUUID(), text: 'Hello', ...more }, from);
  const claim = async (name: string, token: string = randomUUID()) => {
    const { task } = await call('claim-task', { token }, name);
    const finish = (more: Partial<CallInput<'finish-task'>> = {}) =>
      call('finish-task', { task: task!.task, token, state: 'completed', answer: 'Hi', ...more }, name);
    return task && { ...task, token, finish };
  };
  const claimSoon = (name: string) => eventually(async () => (await claim(name)) ?? expect.fail('Nothing waits.'));
  const get = (task: string) => call('get-task', { task });
  return { ...mesh, beat, send, claim, claimSoon, get };
}

test('whatever happens to a task, it has at most one turn for each message, and a canceled one stays so', () => {
  const step = fc.constantFrom('claim', 'completed', 'input-required', 'not_started', 'cancel', 'lose', 'wait', 'more');
  fc.assert(
    fc.property(fc.array(step, { maxLength: 20, size: 'max' }), (steps) => {
      const draft = { to: 'b', id: 'm', text: '', intent: 'review', expected_action: 'reply' } as const;
      const posting = { from: 'a', context: undefined, hops: 0, nowMs: 0, expiryMs: 1000 };
      let [letter, token, turns, nowMs] = [rules.newLetter(draft, posting), '', 0, 0];
      for (const [index, action] of steps.entries()) {
        const before = letter;
        if (action === 'claim') letter = rules.claimed(letter, `t${index}`, nowMs);
        else if (action === 'cancel') letter = rules.ended(letter, 'canceled', 'Stop.', nowMs);
        else if (action === 'lose') letter = rules.abandoned(letter, token, 'Gone.', nowMs);
        else if (action === 'wait') letter = rules.expired(letter, (nowMs += 600));
        else if (action !== 'more') letter = rules.finished(letter, { task: '', token, state: action }, nowMs, 1000);
        else if (letter.state === 'input-required')
          letter = rules.continued(letter, { ...draft, id: `${index}` }, posting);
        if (before.state === 'submitted' && letter.state === 'working') [token, turns] = [`t${index}`, turns + 1];
        if (before.state === 'working' && letter.state === 'submitted') turns -= 1;
        expect(turns).toBeLessThanOrEqual(letter.messages.length);
        if (isFinal(before.state) && !(before.lostToken && action === 'completed'))
          expect(letter.state).toBe(before.state);
      }
      const left = rules.expired(rules.abandoned(letter, token, 'Gone.', nowMs), nowMs + 1000);
      expect([isFinal(left.state), rules.needsAttention(left)]).toEqual([true, false]);
    }),
  );
});

test('a message is answered once, in order, and is seen only by its parties', async () => {
  const { send, claim, claimSoon, call } = await postOffice();
  const asked = send('rune', 'clomp', { id: 'one', wait_ms: 10_000 });
  const turn = await claimSoon('clomp');
  await send('clomp', 'clomp', { caller: 'friend', text: 'Second' });
  expect((await claim('clomp', turn.token))?.task).toBe(turn.task);
  expect([await turn.finish(), await turn.finish()].map(({ stored }) => stored)).toEqual([true, false]);
  expect(await asked).toMatchObject({ state: 'completed', answer: 'Hi' });
  expect(await send('rune', 'clomp', { id: 'one' })).toMatchObject({ task: turn.task, answer: 'Hi' });
  expect(await claim('clomp')).toMatchObject({ from: 'http:friend' });

  const { task } = turn;
  await expect(call('get-task', { task }, 'third')).rejects.toMatchObject({ code: 'not_found' });
  await expect(call('cancel-task', { task, caller: 'friend' }, 'clomp')).rejects.toMatchObject({ code: 'not_found' });
  await expect(send('rune', 'clomp', { caller: 'friend' })).rejects.toMatchObject({ code: 'forbidden' });
  await expect(send('rune', 'clump')).rejects.toMatchObject({ nextStep: 'Did you mean clomp?' });
  const totals = [
    [{}, 'operator'],
    [{}, 'rune'],
    [{ caller: 'friend' }, 'clomp'],
    [{ caller: 'foe' }, 'clomp'],
  ] as const;
  const listed = await Promise.all(totals.map(([params, sender]) => call('list-tasks', params, sender)));
  expect(listed.map(({ total }) => total)).toEqual([2, 1, 1, 0]);
});

test('a late answer goes to the agent that asked, once, unless it was fetched or not wanted', async () => {
  const { send, claim, claimSoon, call } = await postOffice();
  const [fetched, , late] = [
    await send('rune', 'clomp'),
    await send('rune', 'clomp', { expected_action: 'acknowledge' }),
    await send('rune', 'clomp'),
  ];
  await (await claim('clomp'))!.finish();
  await call('get-task', { task: fetched.task }, 'rune');
  for (const answer of ['Noted', 'At last']) await (await claim('clomp'))!.finish({ answer });
  const answer = await claimSoon('rune');
  expect(answer).toMatchObject({ kind: 'answer', reply_to_task_id: late.task, messages: [{ text: 'At last' }] });
  expect(await answer.finish()).toEqual({ stored: true, waiting: 0 });
});

test('an asker that dies with its poll in hand gets a late answer, and one that confirms gets none', async () => {
  const { send, claim, claimSoon, call } = await postOffice();
  const [taken, missed] = [await send('rune', 'clomp'), await send('rune', 'clomp')];
  for (const { task } of [taken, missed]) {
    const poll = call('get-task', { task, wait_ms: 10_000, will_confirm: true }, 'rune');
    await (await claim('clomp'))!.finish({ answer: task });
    expect(await poll).toMatchObject({ answer: task, is_owed: true });
    if (task === taken.task) expect(await call('get-task', { task }, 'rune')).not.toHaveProperty('is_owed');
  }
  const answer = await claimSoon('rune');
  expect(answer).toMatchObject({ kind: 'answer', reply_to_task_id: missed.task });
  expect(await answer.finish()).toEqual({ stored: true, waiting: 0 });
});

test('a loop ends at the limit of hops or of turns, and a flood at the rate', async () => {
  const { send, claim, orchestrator } = await postOffice({ messages: { hops: 2, turns: 3, per_minute: 8 } });
  const states = [(await send('rune', 'clomp', { expected_action: 'acknowledge' })).state];
  for (const [me, other] of [
    ['clomp', 'rune'],
    ['rune', 'clomp'],
    ['clomp', 'rune'],
  ]) {
    const turn = (await claim(me))!;
    states.push((await send(me, other, { expected_action: 'acknowledge' })).state);
    await turn.finish();
  }
  expect(states).toEqual(['submitted', 'submitted', 'submitted', 'rejected']);
  await orchestrator.printed('A loop of messages between clomp and rune');

  const thread = [await send('operator', 'clomp')];
  for (let turn = 0; turn < 7; turn += 1)
    thread.push(await send('operator', 'clomp', { id: `${turn}`, reply_to_task_id: thread[turn].task }));
  expect(thread.findIndex(({ state }) => state === 'rejected')).toBe(3);
  await expect(send('operator', 'clomp')).rejects.toMatchObject({ code: 'limit_reached' });
  expect((await send('operator', 'clomp', { id: '0' })).task).toBe(thread[1].task);
});

test('a turn is stopped by a cancel or a halt, fails when its bridge is gone, and a message expires', async () => {
  const { send, claim, beat, call, get } = await postOffice({ orchestrator: { lost_after: '5s' } });
  const unheard = await send('operator', 'rune').then(() => claim('rune'));
  const stale = await send('operator', 'rune', { expires_in_ms: 1 });
  const canceled = (await send('operator', 'clomp').then(() => claim('clomp')))!;
  await call('cancel-task', { task: canceled.task });
  expect((await beat('clomp', canceled.token)).stop).toBe('It was canceled by operator.');
  await canceled.finish();

  const crashed = (await send('operator', 'clomp').then(() => claim('clomp')))!;
  await send('operator', 'clomp');
  const halting = call('halt', {});
  await eventually(async () => expect((await beat('clomp', crashed.token)).is_halted).toBe(true));
  expect([(await beat('clomp', crashed.token)).stop, await claim('clomp')]).toEqual([
    expect.stringMatching(/halted/),
    null,
  ]);
  await eventually(async () => expect((await get(unheard!.task)).state).toBe('failed'));
  expect(await Promise.all([canceled, crashed, stale].map(({ task }) => get(task)))).toMatchObject([
    { state: 'canceled', answer: null },
    { state: 'failed', reason: expect.stringContaining('outcome is unknown') },
    { state: 'failed', reason: expect.stringContaining('expired') },
  ]);
  expect((await halting).unconfirmed).toEqual([]);
  await unheard!.finish();
  expect(await get(unheard!.task)).toMatchObject({ state: 'completed', reason: null });
});

test('a new leader finds what waits behind a long history, and lists all of it in pages', async () => {
  const { send, claim, call, orchestrator, startOrchestrator } = await postOffice();
  const waiting = [await send('operator', 'clomp'), await send('operator', 'clomp')];
  const at = new Date(0).toISOString();
  const record = { from: 'http:friend', to: 'rune', context: 'c', state: 'completed', intent: 'unknown' } as const;
  const rest = { expected_action: 'reply', answer: null, reason: null, created_at: at, updated_at: at } as const;
  for (let batch = 0; batch < 23; batch += 1)
    await call('record-tasks', {
      tasks: Array.from({ length: 100 }, (_, index) => ({ ...record, ...rest, messages: [], id: `${batch} ${index}` })),
    });
  await eventually(async () => {
    const { records } = await call('backup', { after: '4:0' });
    expect(records[0].data).toContain('http:friend');
  });
  orchestrator.child.kill('SIGKILL');
  await orchestrator.ended;
  await startOrchestrator();
  for (const { task } of waiting) {
    const turn = (await claim('clomp'))!;
    expect(turn.task).toBe(task);
    await turn.finish();
  }
  const seen = new Set<string>();
  for (let after: string | null | undefined; after !== null;) {
    const page = await call('list-tasks', { limit: 200, after });
    for (const { task } of page.tasks) seen.add(task);
    after = page.next;
  }
  expect(seen.size).toBe(2302);
});

test('a late copy of a claim fails no turn, and what it takes goes back to the queue', async () => {
  const { send, claim, beat, get } = await postOffice();
  for (const text of ['One', 'Two', 'Three']) await send('operator', 'clomp', { text });
  await (await claim('clomp', '1000.1'))!.finish();
  const second = (await claim('clomp', '1000.2'))!;
  for (const stale of ['1000.1', '999.7']) expect(await claim('clomp', stale)).toBeNull();
  expect((await get(second.task)).state).toBe('working');
  await second.finish();

  const astray = (await claim('clomp', '1000.1'))!;
  expect((await beat('clomp')).waiting).toBe(1);
  expect(await claim('clomp', '1000.10')).toMatchObject({ task: astray.task, state: 'working' });
  // A bridge that was started later knows nothing of that turn.
  expect(await claim('clomp', '2000.1')).toBeNull();
  expect((await get(astray.task)).state).toBe('failed');
});

test("an event gives the orchestrator's reason for a task's end, and never a bridge's", async () => {
  const { send, claim, call } = await postOffice();
  const refused = await send('rune', 'clomp');
  await (await claim('clomp'))!.finish({ state: 'failed', reason: 'It is a matter between the two of us.' });
  const lost = await send('rune', 'clomp');
  await claim('clomp');
  await claim('clomp');

  await eventually(async () => {
    const { events } = await call('events', {});
    expect(events.filter(({ kind }) => kind === 'message').map(({ message }) => message)).toEqual([
      `Task ${refused.task} for clomp.`,
      expect.stringContaining(`Task ${lost.task} for clomp. The bridge of clomp was restarted`),
    ]);
  });
});
