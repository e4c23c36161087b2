import { ownProgram } from '@agent-cpr/proc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelled } from '../../packages/cli/src/style.ts';
import { failure, PONG, RESTARTED, statusOf, success } from '../client/responder.ts';
import { needProgram } from '../support/programs.ts';
import { eventually } from '../support/scratch.ts';
import { scriptedMesh } from './mesh.ts';

const CPR = ownProgram('cpr');

test('status is aligned, and each finding has a next step that reaches the same server', async () => {
  const finding = { code: 'x', severity: 'critical', message: 'It is deaf.', next_step: 'cpr logs rune' };
  const { cpr, nats } = await scriptedMesh(['rune'], (one) => success(one, statusOf('degraded', [finding])));
  expect((await cpr('status', 'rune', '--nats', nats.url)).stdout).toBe(
    `rune  degraded  pid 41, up 1m 30s
  gateway    hermes in /srv/hermes
  health     answers
  platforms  telegram connected
  mcp        1 of 2 enabled
  restarts   0 of 3 used in the last 15m

  critical  It is deaf.
            next: node ${CPR[1]} --nats ${nats.url} logs rune
`,
  );
});

test('a failed restart shows the log, and a successful one its warnings', async () => {
  const { cpr } = await scriptedMesh(['good', 'bad'], (one) =>
    one.subject.endsWith('good')
      ? success(one, { ...RESTARTED, warnings: ['No health signal.'] })
      : failure(one, { code: 'failed', message: 'It exited.', log: ['\x1b[31mImportError'] }),
  );
  expect(await cpr('restart-gateway', 'good,bad', '--confirm')).toMatchObject({
    status: 1,
    stdout: 'good  restarted in 2.3s, pid 10 -> 11\n  warning: No health signal.\n',
    stderr: 'bad: It exited.\n  The log ends:\n  | ImportError\n',
  });
});

test('check-mcp exits 1 when any server fails, and says why', async () => {
  const good = {
    name: 'notes',
    transport: 'stdio',
    ok: true,
    tools: 3,
    latency_ms: 80,
    error: null,
    failure: null,
    target: null,
  };
  const bad = {
    ...good,
    name: 'web',
    ok: false,
    tools: null,
    error: 'HTTP 401',
    failure: 'auth',
    next_step: 'Renew it.',
  };
  const { cpr } = await scriptedMesh(['rune'], (one) =>
    success(one, { servers: one.body.params.server ? [good] : [good, bad], disabled: [] }),
  );
  expect((await cpr('check-mcp', 'rune', '--server', 'notes')).status).toBe(0);
  expect(await cpr('check-mcp', 'rune')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('  web    auth  stdio  -        80ms\n    HTTP 401\n    next: Renew it.\n'),
  });
});

test("an older daemon's reply is printed as it came, and ok: false or an error fails", async () => {
  const replies: Record<string, [string, number]> = {
    fine: ['{"alive": true, "chat": 123456789012345678901}', 0],
    partial: ['{"ok": true, "agent": "partial", "result": {"gateway": null}}', 0],
    deep: [`{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}`, 0],
    refusing: ['{"ok": false}', 1],
    erring: ['{"error": "no pid file"}', 1],
  };
  const { cpr } = await scriptedMesh(Object.keys(replies), ({ subject }) => replies[subject.split('.')[2]][0]);
  for (const [agent, [text, status]] of Object.entries(replies))
    for (const flags of [[], ['--json']])
      expect(await cpr('status', agent, ...flags)).toMatchObject({ status, stdout: `${text}\n`, stderr: '' });
});

test('a reply that is no JSON object is a coded failure', async () => {
  const replies = ['pong', '', '[1]', 'null'];
  const agents = Object.keys(replies);
  const { json } = await scriptedMesh(agents, ({ subject }) => replies[Number(subject.at(-1))]);
  expect(await json('ping', ...agents)).toMatchObject({
    status: 1,
    value: agents.map(() => ({ error: { code: 'foreign_reply' } })),
  });
});

test('remote text cannot steer the terminal', async () => {
  const line = 'a\x1b]0;title\x07\x1b[2J\x9b1m\rb';
  const { cpr } = await scriptedMesh(['rune'], (one) => success(one, { lines: [line], source: null }));
  expect((await cpr('logs', 'rune')).stdout).toBe('ab\n');
  const { stdout } = await cpr('logs', 'rune', '--json');
  expect(stdout.trim()).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(stdout).result.lines).toEqual([line]);
});

test('large output arrives whole, a reader that leaves is no error, and a full disk is one', async () => {
  const lines = Array.from({ length: 1000 }, (_, index) => `${index} ${'x'.repeat(450)}`);
  const { start } = await scriptedMesh(['rune'], (one) => success(one, { lines, source: null }));
  const shell = (tail: string) => start(['bash', '-o', 'pipefail', '-c', `"$@" logs rune ${tail}`, '-', ...CPR]).ended;
  expect((await shell('| cat')).stdout).toBe(`${lines.join('\n')}\n`);
  expect(await shell('| head -1')).toMatchObject({ status: 0, stdout: `${lines[0]}\n`, stderr: '' });
  expect(await shell('> /dev/full')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: .*ENOSPC.*\n$/),
  });
});

test('FORCE_COLOR colours a pipe, but never JSON', async () => {
  const { start } = await scriptedMesh(['rune'], (one) => success(one, PONG));
  const run = (...flags: string[]) => start([...CPR, 'ping', 'rune', ...flags], { env: { FORCE_COLOR: '1' } }).ended;
  expect((await run()).stdout).toContain('\x1b[32mpong');
  expect((await run('--json')).stdout).not.toContain('\x1b');
});

test('a terminal gets progress and colour, and NO_COLOR takes the colour away', async (context) => {
  const script = needProgram(context, 'script');
  let run: ReturnType<typeof start>;
  const { start } = await scriptedMesh(['rune'], async (one) => {
    if (one.body.command === 'ping') return success(one, PONG);
    await eventually(() => expect(run.output.stdout).toMatch(/rune: restart-gateway \ds/));
    return success(one, RESTARTED);
  });
  for (const [NO_COLOR, words] of [
    ['', '\x1b[32mrestarted'],
    ['1', '\r\x1b[Krune  restarted'],
  ]) {
    run = start([script, '-qec', `${CPR.join(' ')} restart-gateway rune --confirm`, '/dev/null'], {
      env: { NO_COLOR },
    });
    expect((await run.ended).stdout).toContain(words);
  }
});

test('wrapping loses no word, keeps within the room, and never splits a command', () => {
  const words = fc.array(fc.oneof(fc.stringMatching(/^[a-z.]{1,12}$/), fc.constant('`cpr logs rune`')), {
    minLength: 1,
    size: 'medium',
  });
  fc.assert(
    fc.property(words, fc.integer({ min: 21, max: 80 }), (text, room) => {
      const lines = labelled('next: ', text.join(' '), room);
      expect(lines.map((line) => line.slice(6)).join(' ')).toBe(text.join(' '));
      expect(lines.filter((line) => line.length > room || line.split('`').length % 2 === 0)).toEqual([]);
    }),
  );
});
