import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { BUS_LIMITS, parseDoor, SUPERVISOR_LOGIN } from '@agent-cpr/teams';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Failure } from '../../packages/teams/src/a2a/failure.ts';
import { parseArguments } from '../../packages/teams/src/a2a/parse.ts';
import { SYNTAX } from '../../packages/teams/src/a2a/syntax.ts';
import { sessionBus } from '../../services/worker/src/bus/session-bus.ts';
import { Shelf } from '../../services/worker/src/bus/shelf.ts';
import { expectClear, hostileText, runs } from '../support/generated.ts';
import { eventually, scratch } from '../support/scratch.ts';
import { feed, someInputs } from './inputs.ts';

test('any command line of a2a is a command or a short failure', () => {
  const flags = fc.constantFrom('--as', '--from', '--limit', '--depends-on', '--wait', '--json', '--');
  const word = fc.oneof(
    flags,
    hostileText,
    hostileText.map((text) => `--${text}`),
  );
  const lines = fc.tuple(fc.oneof(fc.constantFrom(...Object.keys(SYNTAX)), word), fc.array(word, { maxLength: 5 }));
  for (const [first, rest] of fc.sample(lines, runs(1000)))
    try {
      parseArguments([first, ...rest]);
    } catch (error) {
      expect(error).toBeInstanceOf(Failure);
      expectClear((error as Failure).message);
    }
});

test("a team's door answers any line with a result or a refusal, and holds its limits", async () => {
  const bus = sessionBus(await new Shelf(scratch()).add('night', 'session', SUPERVISOR_LOGIN), 'rune:file', () => {});
  onTestFinished(() => bus.close());
  bus.register({ id: 'ann' });
  const { path, token } = parseDoor((await bus.openDoor()).A2A_DOOR)!;
  const socket = connect(path).on('error', () => {});
  const lines = createInterface({ input: socket }).on('error', () => {});
  let count = 0;
  const say = (line: string) =>
    eventually(async () => {
      socket.write(`${line.replaceAll('\n', ' ').replace('"id":"next"', `"id":"${++count}"`)}\n`);
      const reply = JSON.parse((await once(lines, 'line'))[0]);
      expect(reply.error?.code).not.toBe('busy');
      return reply;
    });
  const request = (op: string, params: object) => ({ id: 'next', token, op, params });
  const valid = Object.entries({
    register: { id: 'bob', role: 'r', prompt: 'p', pid: 1, upsert: true },
    send: { from: 'ann', to: 'all', body: 'hi', thread: 't', ttl: 9, priority: 1 },
    recv: { as: 'ann', reader: 'r', limit: 1, since: 1, cursor: { after: 0, taken: 0 } },
    search: { query: 'hi', fts: true, limit: 1 },
    'heartbeat-check': { grace: 1 },
    'task-create': { title: 't', assigned_to: 'ann', depends_on: [1] },
    peek: { limit: 1 },
  }).map(([op, params]) => request(op, params));
  await feed(someInputs(valid, 300), async (bytes) => {
    const { error } = await say(String(bytes));
    if (!error) return;
    expect(error.message).not.toMatch(/sqlite|constraint|datatype|bind|syntax error/i);
    expectClear(error.message);
  });

  const send = (chars: number) => JSON.stringify(request('send', { from: 'ann', to: 'all', body: 'x'.repeat(chars) }));
  expect((await say(send(BUS_LIMITS.bodyChars))).ok).toBe(true);
  expect((await say(send(BUS_LIMITS.bodyChars + 1))).error.message).toContain('at most 100000');
  expect((await say(send(BUS_LIMITS.requestBytes))).error.message).toContain('over 1000000 bytes');
  socket.write('x'.repeat(2 * BUS_LIMITS.requestBytes + 1));
  await eventually(() => expect(socket.destroyed).toBe(true));
});
