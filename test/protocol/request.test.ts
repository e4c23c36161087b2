import {
  COMMAND_NAMES,
  decodeRequest,
  formatDuration,
  isSessionId,
  mayReplyOn,
  MeshError,
  parseDuration,
  readParams,
} from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const decode = (body: unknown) => decodeRequest(Buffer.from(JSON.stringify(body)));

test('any bytes and any params give a value or a MeshError', () => {
  fc.assert(
    fc.property(
      fc.uint8Array(),
      (bytes) => void expect(decodeRequest(bytes)).toMatchObject({ error: expect.any(MeshError) }),
    ),
  );
  const keys = fc.constantFrom(
    'confirm',
    'force',
    'session_id',
    'dry_run',
    'limit',
    'lines',
    'for',
    'section',
    'server',
    'other',
  );
  fc.assert(
    fc.property(
      fc.constantFrom(...COMMAND_NAMES),
      fc.oneof(fc.jsonValue(), fc.dictionary(keys, fc.jsonValue())),
      (command, params) => {
        try {
          readParams(command, params);
        } catch (error) {
          return void expect(error).toBeInstanceOf(MeshError);
        }
        if (command === 'restart-gateway') expect(params).toMatchObject({ confirm: true });
      },
    ),
    { numRuns: 1000 },
  );
});

test('params are read from the top level too, null is absent, and a misspelling is never ignored', () => {
  expect(readParams('kill-session', { dry_run: null, reason: 'looping' }, { session_id: 'a', dry_run: true })).toEqual({
    session_id: 'a',
    dry_run: true,
  });
  expect(readParams('hold', {})).toEqual({ for: 3_600_000 });
  for (const typed of ['dryrun', 'dry-run', 'DryRun'])
    expect(() => readParams('kill-session', { session_id: 'a', [typed]: true })).toThrow('no param');
});

test('an oversized request still says where its error should go, and a byte order mark is fine', () => {
  expect(decode({ pad: 'x'.repeat(70_000), reply_to: '_INBOX.a' })).toMatchObject({
    replyTo: '_INBOX.a',
    error: { code: 'bad_request' },
  });
  expect(decodeRequest(Buffer.from('\uFEFF{"command":"ping"}\r\n'))).toMatchObject({ request: { command: 'ping' } });
  expect(decode({ command: 'restart_gateway' })).toMatchObject({
    error: { nextStep: 'Did you mean restart-gateway?' },
  });
});

test('an accepted reply subject is literal and under a prefix that its sender may use', () => {
  const tail = fc.string({ unit: fc.constantFrom('a', '.', '*', '>', ' ', '\n', '\t', 'é', '-') });
  fc.assert(
    fc.property(
      fc.constantFrom('_INBOX.', 'agents.cpr.reply.', 'mesh.inbox.bo.', 'mesh.inbox.bob.', '$KV.'),
      tail,
      (prefix, rest) => {
        const isLiteral = /^[a-]+(\.[a-]+)*$/.test(rest);
        expect(mayReplyOn('bo', prefix + rest)).toBe(isLiteral && prefix === 'mesh.inbox.bo.');
        expect(mayReplyOn('unproven', prefix + rest)).toBe(
          isLiteral && ['_INBOX.', 'agents.cpr.reply.'].includes(prefix),
        );
      },
    ),
    { numRuns: 1000 },
  );
});

test('session ids are those that Hermes makes, and never paths, flags or SQL', () => {
  expect(
    ['20261225_112641_ba55e645', 'cron_463d1070a8ad_20261225_122643', 'api-0123456789abcdef', 'mesh:älto'].filter(
      (id) => !isSessionId(id),
    ),
  ).toEqual([]);
  expect(
    ['', '../x', 'a/b', 'a..b', '--yes', "a' OR 1=1", 'a%', 'a\0', 'a\n', 'x'.repeat(201)].filter(isSessionId),
  ).toEqual([]);
});

test('durations need a unit, reach a year, and print in their two largest units', () => {
  expect(['500ms', '30s', '1.5m', '2H', '7 d', '365d'].map(parseDuration)).toEqual([
    500, 30_000, 90_000, 7_200_000, 604_800_000, 31_536_000_000,
  ]);
  expect(['30', '-1s', '1e3s', '400d', '', 's'].map(parseDuration)).toEqual(Array(6).fill(undefined));
  expect([12, 2500, 59_999, 3_600_000, 90_061_000].map(formatDuration)).toEqual(['12ms', '2.5s', '59s', '1h', '1d 1h']);
});

test('a dry run that cannot be honoured is refused, wherever and however it is written', () => {
  const session = { session_id: 'a' };
  expect(() => readParams('kill-session', session, { dryRun: true })).toThrow('no param');
  expect(() => readParams('kill-session', { ...session, dry_run: false }, { dry_run: true })).toThrow(
    'one value in params',
  );
  expect(() => readParams('restore-session', { ...session, dry_run: true })).toThrow('no dry run');
  expect(() => readParams('restart-gateway', { confirm: true }, { 'dry-run': true })).toThrow('no dry run');
  expect(readParams('hold', { dry_run: false }, { for: '5m' })).toEqual({ for: 300_000 });
});
