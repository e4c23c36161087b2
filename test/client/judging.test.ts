import { readReply } from '@agent-cpr/client';
import { COMMAND_NAMES } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judgeProbe, type Probe } from '../../packages/client/src/vigil.ts';
import { PONG } from './responder.ts';

const FRESH = { absences: 0, heardAtMs: 0 };
const probe = (outcome: Probe['outcome'], atMs: number) => ({ outcome, sentAtMs: atMs, endedAtMs: atMs });
const pong = (uptime_s: number) => ({ kind: 'reply', text: JSON.stringify({ result: { uptime_s } }) }) as const;

test('a daemon that was up before the call and answers pings is always waited for', () => {
  fc.assert(
    fc.property(fc.nat(600_000), fc.nat(600_000), fc.nat(2), (atMs, olderMs, absences) => {
      const answer = pong(Math.floor((atMs + olderMs) / 1000));
      expect(judgeProbe({ ...FRESH, absences }, probe(answer, atMs), false)).toEqual({ absences: 0, heardAtMs: atMs });
    }),
  );
});

test('a daemon younger than the call cannot answer it', () => {
  expect(judgeProbe(FRESH, probe(pong(1), 9000), true)).toEqual({ kind: 'daemon_restarted' });
});

test('a daemon is given up after three absences in a row', () => {
  const absent = probe({ kind: 'no_responders' }, 1000);
  expect(judgeProbe({ ...FRESH, absences: 1 }, absent, true)).toEqual({ ...FRESH, absences: 2 });
  expect(judgeProbe({ ...FRESH, absences: 2 }, absent, true)).toEqual({ kind: 'daemon_left' });
});

test('30 seconds of silence end the wait, unless the caller chose how long to wait', () => {
  expect(judgeProbe(FRESH, probe({ kind: 'timeout' }, 29_999), false)).toEqual(FRESH);
  expect(judgeProbe(FRESH, probe({ kind: 'timeout' }, 30_000), false)).toEqual({ kind: 'silent', forMs: 30_000 });
  expect(judgeProbe(FRESH, probe({ kind: 'timeout' }, 500_000), true)).toEqual(FRESH);
});

test('any object is a failure exactly when it has ok: false or an error', () => {
  const field = fc.oneof(fc.boolean(), fc.jsonValue(), fc.constant({ code: 'busy', message: 'Wait.', log: 3 }));
  const replies = fc.record({ ok: field, error: field, result: field, agent: fc.string() }, { requiredKeys: [] });
  fc.assert(
    fc.property(fc.constantFrom(...COMMAND_NAMES), replies, (command, reply) => {
      const reading = readReply(command, reply);
      const failed = reading.kind === 'error' || (reading.kind === 'foreign' && !reading.ok);
      expect(failed).toBe(reply.ok === false || (reply.error !== undefined && reply.error !== null));
    }),
  );
});

test('a result keeps the fields that a newer daemon added', () => {
  const result = { ...PONG, mood: 'fine' };
  expect(readReply('ping', { ok: true, agent: 'rune', command: 'ping', result })).toEqual({ kind: 'result', result });
});
