import { VERSION } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAgents } from '../../packages/cli/src/recovery/command-line.ts';
import { failure, PONG, RESTARTED, statusOf, success } from '../client/responder.ts';
import { freePort } from '../support/scratch.ts';
import { scriptedMesh } from './mesh.ts';

test('names may be parted by spaces or commas, and each counts once', () => {
  const names = fc.array(fc.stringMatching(/^x[\w-]{0,3}$/), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(names, { minLength: 1 }), (groups) => {
      expect(parseAgents(groups.map((group) => group.join(',')))).toEqual([...new Set(groups.flat())]);
    }),
  );
  for (const wrong of [',', 'a.b', '>', 'all', 'a b'])
    expect(() => parseAgents([wrong])).toThrow("cannot be an agent's name");
});

test('arguments and flags become params, and global flags work on either side of the command', async () => {
  const { cpr, nats, requests } = await scriptedMesh(['rune'], () => ({}));
  await cpr('--timeout', '40', '--as', 'ops', 'logs', 'rune', '--lines', '7', '--nats', nats.url);
  await cpr('kill-session', 'rune', '007', '--id', 'once', '--timeout=2m');
  await cpr('hold', '--for', '30m', 'rune');
  expect(requests().map(({ body }) => body)).toMatchObject([
    { command: 'logs', params: { lines: 7 }, source: 'ops' },
    { command: 'kill-session', params: { session_id: '007' }, id: 'once' },
    { command: 'hold', params: { for: '30m' } },
  ]);
});

test('wrong usage exits 2 with one JSON value, and sends nothing', async () => {
  const { json, requests } = await scriptedMesh(['rune'], () => ({}));
  const cases: [string[], string][] = [
    [[], 'Name one of the commands'],
    [['stauts', 'rune'], 'Did you mean status?'],
    [['status'], "Missing required argument 'agent'"],
    [['status', 'rune', '--timeout', '0'], 'must be above zero'],
    [['logs', 'rune', '--lines', '1e2'], '--lines must be a whole number from 1 to 1000'],
    [['kill-session', 'rune', '../x'], 'session_id must be an id'],
    [['kill-session', 'rune', 'clomp', 's1'], 'Too many arguments'],
    [['hold', 'rune', '--id', ''], 'must have 1 to 128'],
    [['status', 'rune', '--config', 'missing.yaml'], 'There is no config file'],
  ];
  for (const [args, words] of cases) {
    const { status, stderr, value } = await json(...args);
    expect({ args, status, stderr, ok: value.ok }).toEqual({ args, status: 2, stderr: '', ok: false });
    expect(JSON.stringify(value.error)).toContain(words);
  }
  expect(requests()).toEqual([]);
});

test('--version and --help also keep to one JSON value', async () => {
  const { cpr, json } = await scriptedMesh([], () => ({}));
  expect(await cpr('--version')).toMatchObject({ status: 0, stdout: `${VERSION}\n` });
  expect(await json('--version')).toMatchObject({ status: 0, value: { version: VERSION } });
  expect((await json('logs', '--help')).value.help).toMatch(/--lines <number>[^]*Examples:\n.* logs rune\n/);
});

test('an unconfirmed restart is refused, even for a daemon that would not ask', async () => {
  const { cpr, json, requests } = await scriptedMesh(['old'], () => ({ ok: true }));
  expect(await json('restart-gateway', 'old')).toMatchObject({
    status: 1,
    value: { ok: false, agent: 'old', command: 'restart-gateway', error: { code: 'confirm_required' } },
  });
  const { status, stderr } = await cpr('restart-gateway', 'old', '--force');
  expect(status).toBe(1);
  expect(stderr).toContain('cpr.cjs restart-gateway old --confirm --force`');
  expect(requests()).toEqual([]);
});

test('several agents give an array in the order typed, and the worst exit status', async () => {
  const { json } = await scriptedMesh(['running', 'degraded', 'hibernating'], (one) =>
    success(one, statusOf(one.subject.split('.')[2])),
  );
  expect((await json('status', 'running')).status).toBe(0);
  expect((await json('status', 'degraded,running')).status).toBe(1);
  expect((await json('status', 'hibernating')).status).toBe(1);
  expect(await json('status', 'degraded', 'nobody,running')).toMatchObject({
    status: 3,
    value: [{ agent: 'degraded' }, { agent: 'nobody', error: { code: 'no_daemon' } }, { agent: 'running' }],
  });
});

test('a disrupting command stops at the first failure', async () => {
  const { json, requests } = await scriptedMesh(['a', 'b', 'c'], (one) =>
    one.subject.endsWith('b') ? failure(one, { code: 'failed', message: 'It exited.' }) : success(one, RESTARTED),
  );
  expect(await json('restart-gateway', 'a', 'b', 'c', '--confirm')).toMatchObject({
    status: 1,
    value: [{ ok: true }, { error: { code: 'failed' } }, { agent: 'c', error: { code: 'skipped' } }],
  });
  expect(requests().map(({ subject }) => subject)).toEqual(['agents.cpr.a', 'agents.cpr.b']);
});

test('a missing server, a missing daemon and a slow one each exit 3 with their own message', async () => {
  const { cpr } = await scriptedMesh(['slow'], (one) => (one.body.command === 'ping' ? success(one, PONG) : undefined));
  const told = (words: RegExp) => ({ status: 3, stdout: '', stderr: expect.stringMatching(words) });
  expect(await cpr('ping', 'a', 'b', '--nats', `127.0.0.1:${await freePort()}`)).toMatchObject(
    told(/^error: No NATS server answers .*\n {2}next: .*\n$/),
  );
  expect(await cpr('ping', 'nobody')).toMatchObject(told(/^error: No daemon named nobody .*\n {2}next: /));
  expect(await cpr('status', 'slow', '--timeout', '2')).toMatchObject(
    told(/^error: slow did not answer status within 2s/),
  );
});
