import { generateKeyPairSync } from 'node:crypto';
import { createRedactor, secretsInEnvironment, secretsInVariables, stripEscapes } from '@agent-cpr/redact';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const plain = createRedactor([]);
const BODY = 'Zq7Xv2Lm9Kd4Rt8Wn3Hb6Yc1Pf5Gs0Ja7Ue2';

describe('text', () => {
  test.each([
    'session 20261225_112641_ba55e645, cron_1ffeff78f65c_20261225_122640 and api-0123456789abcdef',
    'cpr kill-session rune 20261225_112641_ba55e645 --confirm --nats nats://127.0.0.1:4222,nats://127.0.0.2:4222',
    'File "/home/rune/.hermes/hermes-agent/gateway/run.py", line 12, pid=28423',
    'model=anthropic/claude-sonnet-4-20250514 max_tokens: 4096 input_tokens=12 token_count=3',
    'at 2fd4e1c67a2d28fced849ee1bb76e7391b93eb12 http://localhost/o/r/commit/2fd4e1c67a2d28fced849ee1bb76e7391b93eb12',
    'api_key: ${OPENAI_API_KEY}, "Authorization": "Bearer ${TOKEN}", http://localhost/mcp?key=${KEY}',
    'telegram: connected, state=running, token: missing',
    'session_key=agent:main:telegram:dm:424242 token_file=/run/token --key /etc/cpr/rune.nk',
    'Basic authentication failed. Invalid token: please log in again. Add API_KEY=... to .env',
    'http://localhost:8642/v1beta/models/gemini-2.5-flash-preview-05-20:generateContent',
    'task-scheduler-for-the-night-shift sk-learn-is-a-python-library 2026-12-25T11:26:41.123456+00:00',
    'rune ALL=(root) NOPASSWD: /usr/bin/systemctl stop hermes-gateway.service',
  ])('leaves alone: %s', (text) => expect(plain.text(text)).toBe(text));

  test.each([
    ...['sk-', 'sk-ant-api03-', 'ghp_', 'github_pat_', 'xoxb-', 'glpat-', 'hf_', 'AIza', '7000000001:'].map(
      (prefix) => [`got ${prefix}${BODY}.`, 'got [redacted].'],
    ),
    [`eyJ${BODY}.eyJ${BODY}.${BODY}`, '[redacted]'],
    ['Authorization: Basic cnVuZTpwdw==', 'Authorization: Basic [redacted]'],
    ['sent bearer abc123def456 twice', 'sent bearer [redacted] twice'],
    ['Authorization: Bearer\u00a0abc', 'Authorization: Bearer\u00a0[redacted]'],
    ['DB_PASSWORD=swordfish next', 'DB_PASSWORD=[redacted] next'],
    ['  password: correct horse battery', '  password: [redacted]'],
    ['{"apiKey": "two \\" words", "n": 1}', '{"apiKey": "[redacted]", "n": 1}'],
    ['{\\"token\\":\\"abc\\"}', '{\\"token\\":\\"[redacted]\\"}'],
    ["{'X-API-Key': 'abc'}", "{'X-API-Key': '[redacted]'}"],
    ["['notes', '--token', 'abc'] --api-key=def", "['notes', '--token', '[redacted]'] --api-key=[redacted]"],
    ['curl -u rune:swordfish x', 'curl -u rune:[redacted] x'],
    ['postgres://app:p@ss@db:5432/app', 'postgres://[redacted]@db:5432/app'],
    ['redis://app:a/b#c@db', 'redis://[redacted]@db'],
    ["http://app:it's@db", 'http://[redacted]@db'],
    ['nats://one@a:4222,nats://two@b:4222', 'nats://[redacted]@a:4222,nats://[redacted]@b:4222'],
    ['(http://h/x?a=one&b=two#c=three).', '(http://h/x?a=[redacted]&b=[redacted]#c=[redacted]).'],
    ['http://h/bot7000000001:abc/getMe', 'http://h/bot[redacted]/getMe'],
    ['http://h/api/webhooks/123/abc-def', 'http://h/api/webhooks/[redacted]'],
    [`http://h/mcp/${BODY}/rpc`, 'http://h/mcp/[redacted]/rpc'],
  ])('redacts %s', (text, expected) => {
    expect(plain.text(text)).toBe(expected);
    expect(plain.text(expected)).toBe(expected);
  });

  test('removes a known secret in every spelling, wherever it stands', () => {
    const secrets = fc.stringMatching(/^Q[a-z]{3}[ -~é]{6,30}Z$/);
    fc.assert(
      fc.property(secrets, fc.string(), fc.nat(9), (secret, around, cut) => {
        const { text } = createRedactor([secret]);
        const encoded = new URLSearchParams({ a: secret }).toString().slice(2);
        for (const spelling of [
          secret,
          encodeURIComponent(secret),
          JSON.stringify(secret),
          Buffer.from(secret).toString('base64'),
        ])
          expect(text(around + spelling + around)).not.toContain(spelling.slice(1, 9));
        expect(text(encoded)).toBe('[redacted]');
        expect(text(`${secret.slice(0, cut)}\x1b[1m${secret.slice(cut)}`)).toBe('[redacted]');
        expect(text(Buffer.from('x'.repeat(cut) + secret + around).toString('base64'))).toContain('[redacted]');
      }),
    );
  });

  test('removes overlapping secrets whole, and a token that was cut short', () => {
    expect(createRedactor(['abcdefgh', 'efghijkl']).text('abcdefghijkl')).toBe('[redacted]');
    expect(createRedactor([BODY]).text(`${BODY.slice(0, 15)}... ...${BODY.slice(-14)}`)).toBe(
      '[redacted]... ...[redacted]',
    );
  });

  test('a short secret counts only as a word, and a state word never', () => {
    expect(createRedactor(['1126', 'running', '']).text('1126 20261225_112641 running')).toBe(
      '[redacted] 20261225_112641 running',
    );
  });

  // Time that grew with the square of the length would never end here.
  test.each(['a', 'key=', 'key="', 'a://', 'eyJaaaaaaaaaa-', 'sk-', '\x1b]', '-----BEGIN PRIVATE KEY-----', '1'])(
    'gets through 500 KB of %j',
    (unit) => expect(plain.text(`${unit.repeat(500_000 / unit.length)}\n.\ntoken=abc`)).toMatch(/token=\[redacted]$/),
  );
});

describe('lines', () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString().trim().split('\n');

  test.each([
    ['whole', pem],
    ['without its start', pem.slice(2)],
    ['without its end', pem.slice(0, -1)],
    ['behind time stamps', pem.map((line) => `12:00:01 [app] ${line}`)],
  ])('removes a private key %s, and keeps the number of lines', (_, key) => {
    const lines = plain.lines(['before.', ...key, '[after]']);
    expect([lines.length, lines[0], lines.at(-1)]).toEqual([key.length + 2, 'before.', '[after]']);
    for (const line of pem.slice(1, -1)) expect(lines.join()).not.toContain(line.slice(0, 10));
  });

  test('cuts a long line only after redacting it', () => {
    const [line] = createRedactor(['swordfish']).lines([`${'.'.repeat(1996)}swordfish${'.'.repeat(99)}`]);
    expect(line).toBe(`${'.'.repeat(1996)}[red…`);
  });
});

describe('value', () => {
  test('redacts strings and keys at any depth, and keeps the shape', () => {
    const given = { status: [{ [BODY]: 1, token: 'abc', n: null }], error: new Error(`no ${BODY}`), max_tokens: 1 };
    expect(createRedactor([BODY, 'status']).value(given)).toMatchObject({
      status: [{ '[redacted]': 1, token: '[redacted]', n: null }],
      error: { message: 'no [redacted]' },
      max_tokens: 1,
    });
    expect(given.status[0].token).toBe('abc');
  });

  test('ends at a cycle', () => {
    const loop: Record<string, unknown> = {};
    loop.self = loop;
    expect(plain.value(loop)).toEqual({ self: '[redacted]' });
  });
});

test('stripEscapes leaves only what is printed', () => {
  expect(stripEscapes('\x1b[31ma\x1b]0;title\x07\tb\r\x1b]8;;x\x1b\\\u202e\x9b2Jc\x1b]open\nd')).toBe('a\tbc\nd');
  const hostile = fc.string({ unit: fc.constantFrom(...'\x1b\x9b\x07\0\r[]\\;0ma') });
  fc.assert(fc.property(hostile, (text) => !/\p{Cc}/u.test(stripEscapes(text))));
});

test('in a .env file every value is a secret unless plainly harmless', () => {
  const harmless = { A: 'true', PORT: '8642', DIR: '/srv/notes', WHO: 'rune', LLM_MODEL: 'openai/gpt-4o', EMPTY: '' };
  const more = { BASE_URL: 'http://localhost:1/api/v1', MAX_TOKENS: '4096', REDACT_SECRETS: 'yes', REF: '${A}' };
  expect(secretsInVariables({ ...harmless, ...more })).toEqual([]);
  expect(secretsInVariables({ HANDLE: 'plain-looking', DB_PASS: 'cat', PIN: '4821', TO: 'http://h/topic' })).toEqual([
    'plain-looking',
    'cat',
    '4821',
    'h/topic',
  ]);
});

test('in an environment only secret names and logins in URLs count', () => {
  const env = { PWD: '/root', SSH_AUTH_SOCK: '/tmp/a', ID: BODY, GH_TOKEN: 'abc', PROXY: 'http://me:p%40ss@h:1' };
  expect(secretsInEnvironment(env)).toEqual(['abc', 'p%40ss', 'p@ss']);
});
