import { join } from 'node:path';
import { BUS_LIMITS, DOOR_LOGIN, SUPERVISOR_LOGIN } from '@agent-cpr/teams';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch } from '../../support/scratch.ts';
import { idsOf, openBus } from './support.ts';

function stopTimers() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('a send wakes a waiting recv and a waiting wait, with no timer', async () => {
  const { ask, send } = await openBus();
  stopTimers();
  const waiting = [ask('recv', { as: 'bob', reader: 'r', wait_ms: 5000 }), ask('wait', { as: 'bob', wait_ms: 5000 })];
  await send('hello', { to: 'Broadcast' });
  expect(await Promise.all(waiting)).toMatchObject([{ items: [{ body: 'hello', recipient: null }] }, { unread: 1 }]);
});

test('a message goes to one reader at a time, and to the next when that one falls silent', async () => {
  const { ask, send } = await openBus();
  stopTimers();
  await send('once');
  expect(idsOf((await ask('recv', { as: 'bob', reader: 'first' })).items)).toEqual([1]);
  const got = vi.fn();
  const second = ask('recv', { as: 'bob', reader: 'second' }).then(got);
  await vi.advanceTimersByTimeAsync(BUS_LIMITS.leaseMs - 1);
  await ask('renew', { reader: 'first' });
  await vi.advanceTimersByTimeAsync(BUS_LIMITS.leaseMs - 1);
  expect(got).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  await second;
  expect(got).toHaveBeenCalledWith({ items: [expect.objectContaining({ id: 1 })] });
  const third = ask('recv', { as: 'bob', reader: 'third' });
  await ask('confirm', { as: 'bob', reader: 'second', ids: [1] });
  expect(await third).toEqual({ items: [] });
});

test('a repeated send is stored once, also after the file is opened again, and records its login', async () => {
  const path = join(scratch(), 'bus.db');
  const first = await openBus(['alice', 'bob'], path);
  const sent = await first.send('hello', {}, { requestId: 'same', login: 'rune' });
  first.engine.close();
  const second = await openBus([], path);
  expect(await second.send('hello', {}, { requestId: 'same', login: 'rune' })).toEqual(sent);
  second.engine.close();
  const db = new Database(path);
  expect(db.prepare('SELECT login, body FROM messages').all()).toEqual([{ login: 'rune', body: 'hello' }]);
  db.exec('PRAGMA user_version = 2').close();
  await expect(openBus([], path)).rejects.toThrow('written by a later agent-cpr');
});

test('every list of the largest messages comes whole, in pages that fit a NATS message', async () => {
  const { pages, send } = await openBus();
  const body = `word ${'\u0001'.repeat(BUS_LIMITS.bodyChars - 5)}`;
  for (const priority of [3, 1, 3]) await send(body, { priority, thread: 't', require_ack: true });
  const asked = { as: 'bob', reader: 'r', thread: 't', query: 'word' };
  const expected = [
    ['recv', {}, [2, 1, 3]],
    ['recv', { all: true, limit: 2 }, [2, 1]],
    ['peek', { limit: 2 }, [2, 3]],
    ['thread', {}, [1, 2, 3]],
    ['pending-acks', {}, [1, 2, 3]],
    ['search', {}, [3, 2, 1]],
  ] as const;
  for (const [op, more, ids] of expected) {
    const all = await pages(op, { ...asked, ...more });
    expect(idsOf(all.flatMap(({ items }) => items)), op).toEqual(ids);
    for (const page of all) expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThan(1_000_000);
  }
});

test('search matches words by relevance, and a part of the body when the query does not parse', async () => {
  const { list, send } = await openBus();
  for (const body of ['a parser among many other words', 'parser parser', 'parsers', 'COMMIT: ab-12', 'commit: AB-13'])
    await send(body, { thread: body === 'parsers' ? 'review' : undefined });
  const found = async (query, limit?) => idsOf(await list('search', { query, limit }));
  expect(await found('parser')).toEqual([2, 1]);
  expect(await found('pars* NOT words', 1)).toEqual([2]);
  expect(await found('review')).toEqual([3]);
  expect(await found('commit: ab-')).toEqual([5, 4]);
  expect(await found('"%')).toEqual([]);
});

test('other requests are answered while a search goes through a long history', async () => {
  const { list, send } = await openBus();
  for (let count = 0; count < 5; count++) await send('a '.repeat(50_000));
  const order = [];
  const searching = list('search', { query: 'a*' }).then(() => order.push('search'));
  await new Promise(setImmediate);
  await send('meanwhile').then(() => order.push('send'));
  await searching;
  expect(order).toEqual(['send', 'search']);
});

test('acks are apart from read marks, and stats count both', async () => {
  const { ask, list, read, send } = await openBus();
  await send('one', { require_ack: true, priority: 1, thread: 't' });
  await send('two', { require_ack: true });
  await send('three', { from: 'bob', to: 'all', priority: 4 });
  await read('bob');
  await ask('ack', { as: 'bob', id: 1 });
  await ask('status', { as: 'bob', status: 'done' });
  expect(idsOf(await list('pending-acks', { as: 'bob' }))).toEqual([2]);
  const stats = await ask('stats');
  expect(stats).toMatchObject({
    messages: 3,
    broadcasts: 1,
    threads: 1,
    acks_sent: 1,
    pending_acks: 1,
    agents_done: 1,
  });
  expect(Object.keys(stats.priority_distribution)).toEqual(['LOW', 'NORMAL', 'URGENT']);
  expect(stats.top_senders[0]).toEqual({ agent: 'alice', count: 2 });
});

test('an upsert keeps what it does not name, and silence makes an agent stale', async () => {
  const { ask, list, clock } = await openBus();
  await ask('register', { id: ' alice ', role: 'builder', upsert: true });
  await ask('heartbeat', { as: 'alice', status: 'working' });
  clock.ms += 121_000;
  await ask('register', { id: 'alice', pid: 7, upsert: true });
  expect((await list('list'))[0]).toMatchObject({ id: 'alice', role: 'builder', pid: 7, status: 'active', cli: null });
  expect(idsOf((await ask('heartbeat-check')).stale)).toEqual(['bob']);
});

test('a claim needs finished dependencies, has one winner, and can be released or lapse', async () => {
  const { ask, list, clock } = await openBus();
  const team = { login: 'rune' };
  await ask('task-create', { title: 'first' });
  await ask('task-create', { title: 'second', depends_on: [1] });
  await expect(ask('task-claim', { id: 2, as: 'bob' })).rejects.toThrow('task #2 depends on #1');
  await expect(ask('task-status', { id: 2, status: 'in_progress' })).rejects.toThrow('task #2 depends on #1');
  await ask('task-claim', { id: 1, as: 'alice' }, team);
  await expect(ask('task-claim', { id: 1, as: 'bob' }, team)).rejects.toThrow("task #1 already assigned to 'alice'");
  await expect(ask('task-complete', { id: 1, as: 'bob' }, team)).rejects.toThrow("is assigned to 'alice', not 'bob'");
  await expect(ask('task-release', { id: 1, as: 'bob', force: true }, team)).rejects.toThrow('last 5 minutes');
  await ask('task-release', { id: 1, as: 'alice' });
  await ask('task-claim', { id: 1, as: 'bob' });
  clock.ms += 3_600_000;
  await ask('task-claim', { id: 1, as: 'alice' });
  await ask('task-complete', { id: 1, as: 'alice', result: 'ok' });
  await ask('task-claim', { id: 2, as: 'bob' });
  await ask('unregister', { id: 'bob' });
  expect(await list('task-list')).toMatchObject([
    { id: 2, status: 'planned', assigned_to: null, dependencies: [1] },
    { id: 1, status: 'done', assigned_to: 'alice', result: 'ok' },
  ]);
});

test('an agent belongs to the first login that acts as it, and a door has only its members', async () => {
  const { ask, send } = await openBus();
  await send('mine', {}, { login: 'rune' });
  const asAlice = { as: 'alice', from: 'alice', to: 'bob', id: 'alice', body: '', reader: 'r', upsert: true };
  for (const op of ['send', 'recv', 'heartbeat', 'register', 'unregister'])
    await expect(ask(op, asAlice, { login: 'other' })).rejects.toThrow("agent 'alice' belongs to the login rune");
  for (const id of ['builder', 'supervisor']) await ask('register', { id }, { login: SUPERVISOR_LOGIN });
  await send('hello', { from: 'builder' }, { login: DOOR_LOGIN });
  for (const from of ['supervisor', 'bob'])
    await expect(send('hello', { from }, { login: DOOR_LOGIN })).rejects.toThrow('belongs to someone else');
  await expect(send('hello', { from: 'builder' }, { login: 'rune' })).rejects.toThrow('belongs to someone else');
  expect(await ask('unregister', { id: 'alice' })).toEqual({ removed: 1 });
});

test('a full project refuses a send and can still be read', async () => {
  const { engine, read, send } = await openBus();
  await send('last');
  engine.context('operator').store.run('UPDATE bus SET messages = ?', BUS_LIMITS.messages);
  await expect(send('too many')).rejects.toThrow('the project is full (200000 messages)');
  expect(idsOf(await read('bob'))).toEqual([1]);
});

test.each([
  ['register', { id: 'alice' }, "agent 'alice' already registered (use --upsert to update)"],
  ['register', { id: 'All' }, "'All' means everyone"],
  ['register', { id: ' ' }, 'id must not be empty'],
  ['send', { from: 'alice', to: 'eve', body: '' }, "unknown recipient 'eve' — register them first"],
  ['send', { from: 'alice', to: 'bob', body: '', ttl: 0 }, 'ttl must be at least 1'],
  ['send', { from: 'alice', to: 'bob', body: 'x'.repeat(100_001) }, 'body is too long'],
  ['ack', { as: 'bob', id: 9 }, 'message #9 not found'],
  ['task-claim', { id: 1, as: 'eve' }, "unknown agent 'eve' — register first"],
  ['task-create', { title: 't', depends_on: [9] }, 'task #9 not found'],
])('refusal %#: %s says why', async (op, params, message) => {
  await expect((await openBus()).ask(op, params)).rejects.toThrow(message);
});
