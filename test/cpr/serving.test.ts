import { execFileSync } from 'node:child_process';
import { hostname } from 'node:os';
import { ownProgram } from '@agent-cpr/proc';
import { LIMITS, VERSION } from '@agent-cpr/protocol';
import { describe, expect, test } from 'vitest';
import { codesOf, once, patient, startDaemon, writeConfig } from '../support/daemon.ts';
import { IN_CONTAINER, onHost, requireNamespaces } from '../support/namespaces.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort } from '../support/scratch.ts';

async function bare(config?: Record<string, unknown>) {
  const user = account();
  if (config) writeConfig(user, config);
  const nats = await startNats();
  const daemon = await startDaemon(user, nats);
  const heard: { subject: string; body: { ok: boolean; error: { code: string } } }[] = [];
  const listener = await nats.client();
  for (const subject of ['agents.cpr.reply.>', '_INBOX.test.>', 'mesh.inbox.>', 'victim.>'])
    listener.subscribe(subject, {
      callback: (_, message) => void heard.push({ subject: message.subject, body: message.json() }),
    });
  await listener.flush();
  /** Publishes, then waits until whatever the daemon answers at once has arrived. */
  const publish = async (subject: string, body: unknown, reply?: string) => {
    daemon.connection.publish(subject, JSON.stringify(body), { reply });
    await daemon.ask('ping');
    await listener.flush();
  };
  return { user, nats, daemon, heard, publish };
}

describe('replies', () => {
  test('go to reply_to, once, even when there is a NATS reply subject too', async () => {
    const { heard, publish } = await bare();
    await publish(
      'agents.cpr.rune',
      { command: 'ping', source: 'clomp', reply_to: 'agents.cpr.reply.clomp.1' },
      '_INBOX.test.1',
    );
    expect(heard).toMatchObject([
      {
        subject: 'agents.cpr.reply.clomp.1',
        body: { ok: true, agent: 'rune', command: 'ping', result: { version: VERSION } },
      },
    ]);
  });

  test('never go to a foreign or wildcard subject, and such a request changes nothing', async () => {
    const { daemon, heard, publish } = await bare();
    const places = [
      'victim.x',
      'agents.cpr.reply.*',
      'agents.cpr.reply.>',
      'agents.cpr.reply.a b',
      'mesh.inbox.clomp.1',
      'agents.cpr.reply.a\r\nPUB victim.y 0',
      7,
    ];
    for (const replyTo of places)
      await publish('agents.cpr.rune', { command: 'hold', reply_to: replyTo }, '_INBOX.test.1');
    await publish('agents.cpr.rune', { command: 'hold' }, 'victim.z');
    await publish('agents.cpr.rune.clomp', { command: 'hold' }, 'mesh.inbox.operator.1');
    await publish('agents.cpr.rune.clomp', { command: 'hold' }, '_INBOX.test.2');
    expect(heard.map(({ subject, body }) => [subject, body.error.code])).toEqual(
      places.map(() => ['_INBOX.test.1', 'bad_request']),
    );
    expect((await daemon.status()).held_until).toBeNull();
  });

  test('to a proven sender go to its inbox, whatever reply_to says, and follow its allow list', async () => {
    const { daemon, heard, publish } = await bare({ allow: { clomp: ['hold'], unproven: ['ping'] } });
    await publish('agents.cpr.rune.clomp', { command: 'hold', reply_to: 'agents.cpr.reply.x' }, 'mesh.inbox.clomp.1');
    await eventually(() => expect(heard).toMatchObject([{ subject: 'mesh.inbox.clomp.1', body: { ok: true } }]));
    await publish('agents.cpr.rune.constructor', { command: 'hold' }, 'mesh.inbox.constructor.1');
    expect(heard[1].body.error.code).toBe('forbidden');
    // The label in the body proves nothing, and allow comes before the params.
    expect((await daemon.ask('kill-session', { session_id: '../x' }, { source: 'clomp' })).error.code).toBe(
      'forbidden',
    );
  });
});

test('bad input gets a coded error, and the daemon goes on', async () => {
  const { daemon } = await bare();
  const cases: [unknown, string][] = [
    ['', 'bad_request'],
    ['{not json', 'bad_request'],
    ['[]', 'bad_request'],
    [{ command: 7 }, 'bad_request'],
    [{ command: 'status', params: [] }, 'bad_request'],
    [`{"command":"ping","params":{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}}`, 'bad_request'],
    [{ command: 'ping', pad: 'x'.repeat(LIMITS.requestBytes) }, 'bad_request'],
    [{ command: 'toString' }, 'unknown_command'],
    [{ command: 'restart-gateway', params: { confirm: 'true' } }, 'confirm_required'],
    [{ command: 'restart-gateway', confirm: 1 }, 'confirm_required'],
    [{ command: 'kill-session', session_id: '../../etc/passwd' }, 'bad_request'],
    [{ command: 'kill-session', session_id: "x'; DROP TABLE sessions;--" }, 'bad_request'],
    [{ command: 'read-config' }, 'not_found'],
  ];
  for (const [body, code] of cases)
    expect(await daemon.send(body)).toMatchObject({
      ok: false,
      agent: 'rune',
      error: { code, next_step: expect.any(String) },
    });
  expect((await daemon.status()).gateway).toMatchObject({ state: 'absent', pid: null });
});

test('a hold and its end are each announced out of turn', async () => {
  const [nats, user] = [await startNats(), account()];
  const daemon = await startDaemon(user, nats);
  const beats: { held_until: string | null }[] = [];
  daemon.connection.subscribe('mesh.beat.rune', { callback: (_, beat) => void beats.push(beat.json()) });
  // Beats in turn come five seconds apart, so twenty of them would outlast the test.
  for (let round = 0; round < 20; round++) {
    const isHeld = round % 2 === 0;
    await daemon.ask(isHeld ? 'hold' : 'release');
    await eventually(() => expect(beats.at(-1)?.held_until).toEqual(isHeld ? expect.any(String) : null));
  }
});

test('a flood gets one reply per request, mostly busy, and pings still answer', async () => {
  const { daemon } = await bare();
  const replies = await Promise.all(
    Array.from({ length: 2000 }, (_, index) => daemon.ask(index % 2 ? 'ping' : 'logs')),
  );
  expect(replies.filter(({ command, ok }) => command === 'ping' && ok)).toHaveLength(1000);
  expect(new Set(replies.map(({ error }) => error?.code))).toEqual(new Set([undefined, 'busy']));
  expect(daemon.output.stderr.split('\n').filter((line) => line.includes('"busy"')).length).toBeLessThan(60);
});

test('the same id gets the first outcome, also from a restarted daemon', async () => {
  const { user, nats, daemon } = await bare();
  const first = await daemon.ask('hold', { for: '2h' }, { id: 'a' });
  await daemon.ask('release');
  await daemon.kill();
  const again = await startDaemon(user, nats);
  expect(await again.ask('hold', { for: '2h' }, { id: 'a' })).toEqual(first);
  expect((await again.status()).held_until).toBeNull();
  expect((await again.ask('release', {}, { id: 'a' })).error.code).toBe('bad_request');
});

test('the daemon starts before the server, and comes back after it restarts', async () => {
  const port = await freePort();
  const daemon = account().start([...ownProgram('agent-cpr'), 'rune', '--nats', `nats://127.0.0.1:${port}`]);
  await daemon.printed('No NATS server answers');
  for (let round = 0; round < 2; round++) {
    const nats = await startNats({ port });
    const client = await nats.client({ reconnect: false });
    await eventually(async () =>
      expect((await client.request('agents.cpr.rune', '{"command":"ping"}')).json()).toMatchObject({ ok: true }),
    );
    await nats.stop();
  }
  daemon.child.kill('SIGTERM');
  const { status, stderr } = await daemon.ended;
  expect(status).toBe(0);
  expect(
    stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg),
  ).toContain('Stopping.');
});

describe('a second daemon of one name', () => {
  test('is refused on this host, from the same account or another', async () => {
    const { user, nats, daemon } = await bare();
    for (const from of [user, account()]) {
      const second = await from.start([...ownProgram('agent-cpr'), 'rune', '--nats', nats.url]).ended;
      expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining('already running on this host') });
    }
    expect((await daemon.ask('ping')).result.pid).toBe(daemon.pid);
    expect(codesOf(await daemon.status())).not.toContain('duplicate_name');
  });

  test.for([
    ['another host', 'mink', onHost('mink')],
    ["a container with this host's name", hostname(), IN_CONTAINER],
  ] as const)('is reported from %s, and both keep running', async ([, host, elsewhere], context) => {
    requireNamespaces(elsewhere, context);
    const { nats, daemon } = await bare();
    const other = account().start([...elsewhere, ...ownProgram('agent-cpr'), 'rune', '--nats', nats.url]);
    await Promise.all([
      daemon.printed(new RegExp(`Two daemons are named rune.*process \\d+ on ${host}`)),
      other.printed('Two daemons are named rune'),
    ]);
    expect(codesOf(await daemon.status())).toContain('duplicate_name');
    expect([daemon.child.exitCode, other.child.exitCode]).toEqual([null, null]);
  });
});

test('--once needs no server, applies allow only with --as, and exits by the outcome', async () => {
  const user = account();
  writeConfig(user, { allow: { clomp: ['ping'] } });
  expect(await once(user, { command: 'hold' })).toMatchObject({ status: 0, stderr: '', reply: { ok: true } });
  expect(await once(user, { command: 'hold' }, '--as', 'clomp')).toMatchObject({
    status: 1,
    reply: { error: { code: 'forbidden' } },
  });
  expect(await once(user, 'x'.repeat(1_000_000))).toMatchObject({
    status: 1,
    reply: { error: { code: 'bad_request' } },
  });
  expect(await once(user, {}, '--bogus')).toMatchObject({ status: 2, stderr: expect.stringContaining('--help') });
});

test('no reply or log line holds a secret, even one added to .env a moment ago', async () => {
  const { hermes, daemon } = await patient();
  execFileSync(
    'sh',
    [
      '-c',
      'echo PLAIN_HANDLE=FAKESECRETlatecomer >> .env; (echo "said FAKESECRETlatecomer"; grep -oh "[^ =\\"]*FAKESECRET[^ \\"]*" config.yaml .env) >> logs/gateway.log',
    ],
    { cwd: hermes.home },
  );
  const replies = await Promise.all(
    ['logs', 'status', 'read-config', 'check-mcp', 'sessions'].map((command) => daemon.ask(command)),
  );
  expect(replies.map(({ ok }) => ok)).toEqual([true, true, true, true, true]);
  expect(replies[0].result.lines.join('\n')).toMatch(/^said /m);
  expect(replies[3].result.servers).toMatchObject([{ transport: 'stdio', ok: true }]);
  const echo = await daemon.ask('FAKESECRETlatecomer');
  await daemon.printed('unknown_command');
  expect(JSON.stringify([replies, echo, daemon.output])).not.toContain('FAKESECRET');
});
