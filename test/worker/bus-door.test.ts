import { once } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { BUS_LIMITS, parseDoor, projectKey, SUPERVISOR_LOGIN } from '@agent-cpr/teams';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RequestRate } from '../../services/worker/src/bus/requests.ts';
import { sessionBus } from '../../services/worker/src/bus/session-bus.ts';
import { Shelf } from '../../services/worker/src/bus/shelf.ts';
import { scratch, write } from '../support/scratch.ts';

async function session() {
  const bus = sessionBus(await new Shelf(scratch()).add('night', 'session', SUPERVISOR_LOGIN), 'rune:file', () => {});
  onTestFinished(() => bus.close());
  bus.register({ id: 'builder' });
  const { path, token } = parseDoor((await bus.openDoor()).A2A_DOOR)!;
  let count = 0;
  const enter = () => {
    const socket = connect(path);
    const lines = createInterface({ input: socket }).on('error', () => {});
    const say = async (line) => (socket.write(`${line}\n`), JSON.parse((await once(lines, 'line'))[0]));
    const ask = (op, params = {}, more = {}) => say(JSON.stringify({ op, params, id: `${++count}`, token, ...more }));
    return { socket, say, ask };
  };
  return { bus, enter };
}

test('the supervisor is told what members send, and its own posts are not activity', async () => {
  const { bus, enter } = await session();
  bus.post('all', 'begin');
  expect(bus.activity()).toEqual({ messages: 0, lastMessageAt: undefined });
  const { ask } = enter();
  await ask('send', { from: 'builder', to: 'all', body: 'COMMIT: abc' });
  await ask('status', { as: 'builder', status: 'done' });
  expect(bus.activity()).toEqual({ messages: 1, lastMessageAt: expect.any(String) });
  expect(bus.messagesAfter(0)).toMatchObject([{ id: 2, body: 'COMMIT: abc' }]);
  expect(bus.messagesAfter(2)).toEqual([]);
  expect(await ask('wait', { as: 'builder' })).toEqual({ ok: true, result: { unread: 1 } });
});

test('a door refuses a wrong token, another project, clear and nonsense, and shuts with the session', async () => {
  const { bus, enter } = await session();
  const { ask, say, socket } = enter();
  expect((await ask('peek', {}, { token: 'wrong' })).error.code).toBe('forbidden');
  expect((await ask('peek', {}, { project: 'other' })).error.message).toContain("only project 'night'");
  expect((await ask('clear', { yes: true })).error.code).toBe('forbidden');
  expect((await ask('constructor')).error.code).toBe('unknown_command');
  expect((await say('[')).error.code).toBe('bad_request');
  expect((await ask('project')).result).toEqual({ project: 'night', db: 'rune:file', exists: true });
  await Promise.all([bus.close(), once(socket, 'close')]);
  await expect(once(enter().socket, 'connect')).rejects.toThrow('ECONNREFUSED');
});

test('a reader whose connection closes gives its messages back, with no timer', async () => {
  const { bus, enter } = await session();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  bus.post('builder', 'keep me');
  const first = enter();
  expect((await first.ask('recv', { as: 'builder', reader: 'first' })).result.items).toHaveLength(1);
  first.socket.destroy();
  expect((await enter().ask('recv', { as: 'builder', reader: 'next' })).result.items[0].body).toBe('keep me');
});

test('only the buses of ended sessions go out of date, after 30 days', () => {
  const folder = scratch();
  const daysAgo = { 'session-old': 31, 'session-running': 31, 'session-recent': 29, 'project-kept': 400 };
  for (const [name, days] of Object.entries(daysAgo))
    utimesSync(write(`${folder}/${name}.db`, ''), 0, Date.now() / 1000 - days * 86_400);
  const shelf = new Shelf(folder);
  shelf.setInUse('running', true);
  expect(shelf.outdated(Date.now())).toEqual(['old']);
});

test('a damaged file is named, and left as it is', async () => {
  const folder = scratch();
  const path = write(`${folder}/project-${projectKey('demo')}.db`, 'not a database, but long enough to be read as one');
  await expect(new Shelf(folder).open('demo', 'operator')).rejects.toThrow(`cannot open ${path}`);
  expect(readdirSync(folder)).toHaveLength(1);
});

test('a flood is refused for the rest of its second, and others are served', () => {
  const rate = new RequestRate();
  for (let count = 0; count < BUS_LIMITS.requestsPerSecond; count++) rate.check('loud', 1000);
  expect(() => rate.check('loud', 1999)).toThrow('slow down');
  expect(() => [rate.check('quiet', 1999), rate.check('loud', 2000)]).not.toThrow();
});
