import { COMMAND_NAMES, commands, LIMITS } from '@agent-cpr/protocol';
import { ownProgram } from '@agent-cpr/proc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { patient } from '../support/daemon.ts';
import { capped, hostileBytes, mutated, nested, runs } from '../support/generated.ts';
import { write } from '../support/scratch.ts';
import { ask, expectAnswer } from './asking.ts';
import { near, shapeOf } from './shapes.ts';

// Unconfirmed, so that no time goes into restarts.
const sound = fc.oneof(
  ...COMMAND_NAMES.map((command) =>
    near(shapeOf(commands[command].params)).map((params) => ({
      command,
      params: { ...params, confirm: undefined },
      id: 'a',
      source: 'b',
    })),
  ),
);
const requests = fc.oneof(
  { weight: 4, arbitrary: fc.oneof(sound, sound.chain(mutated)).map((body) => Buffer.from(JSON.stringify(body))) },
  hostileBytes,
);

const padded = (bytes: number) => '{"command":"ping"}'.padEnd(bytes);
const deep = (levels: number) => `{"command":"ping","x":${nested(levels - 1)}}`;
const withId = (chars: number) => JSON.stringify({ command: 'ping', id: 'a'.repeat(chars) });
const lines = (count: number) => JSON.stringify({ command: 'logs', params: { lines: count } });

test('the daemon answers generated requests, and those at and past each limit', async () => {
  const { daemon } = await patient({ running: false });
  // A sender for each, since the rate is limited by sender.
  let sender = 0;
  const send = (body: Uint8Array | string) => ask(daemon.connection, `agents.cpr.rune.bot${sender++ % 500}`, body);
  for (const body of fc.sample(requests, runs(60))) expectAnswer(await send(body), body);

  for (const [request, limit, words] of [
    [padded, LIMITS.requestBytes, 'over 64 KiB'],
    [deep, LIMITS.requestDepth, 'deeper than 16'],
    [withId, LIMITS.idChars, '1 to 128'],
    [lines, LIMITS.logLines, '1000'],
  ] as const) {
    expect((await send(request(limit))).error?.code).not.toBe('bad_request');
    expect((await send(request(limit + 1))).error.message).toContain(words);
  }
  expect((await send(deep(30_000))).error.message).toContain('deeper than 16');
  expect((await daemon.ask('ping')).result.pid).toBe(daemon.pid);
});

test('--once answers generated requests, and an endless one, under a cap on memory', async () => {
  const { user } = await patient({ running: false });
  const once = async (file: string) => {
    const program = capped([...ownProgram('agent-cpr'), 'rune', '--once'], { heapMb: 64 });
    return JSON.parse((await user.start(['sh', '-c', 'exec "$@" < "$0"', file, ...program]).ended).stdout);
  };
  for (const body of fc.sample(requests, runs(2))) expectAnswer(await once(write(`${user.home}/request`, body)), body);
  expect((await once('/dev/zero')).error.message).toBe('The request is over 64 KiB.');
});
