import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { once, patient } from '../support/daemon.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';

const eventOf = (source: string, message: string, hoursAgo = 0) => ({
  id: message,
  at: new Date(Date.now() - hoursAgo * 3_600_000).toISOString(),
  source,
  kind: 'state',
  message,
});
const lineOf = (...args: Parameters<typeof eventOf>) => `${JSON.stringify(eventOf(...args))}\r\n`;

function recorded() {
  const user = account();
  const state = join(user.env.CPR_HOME, 'state');
  write(join(state, 'agents/rune/events.jsonl.1'), `\ufeff${lineOf('rune', 'first', 9)}`);
  write(join(state, 'agents/rune/events.jsonl'), `{"half\n${lineOf('rune', 'fourth\x1b[2J\nline', 1)}`);
  write(join(state, 'agents/rune/refusals.jsonl'), lineOf('rune', 'second', 7));
  write(join(state, 'up/cpr/practice/clomp/state/agents/clomp/events.jsonl'), lineOf('clomp', 'third', 3));
  return { user, state };
}

test('the record of every agent here is merged by time, without a server, and bad lines are counted', async () => {
  const { status, stdout, stderr } = await recorded().user.cpr('events');
  expect(stdout.replace(/^[\d-]+ [\d:]+ {2}/gm, '')).toBe(
    'rune  state  first\nrune  state  second\nclomp  state  third\nrune  state  fourth line\n',
  );
  expect([status, stderr]).toEqual([0, 'Skipped 1 unreadable line.\n']);
});

test.for([
  [['--limit', '1'], ['fourth'], 3],
  [['--limit', '0'], [], 4],
  [['--agent', 'clomp'], ['third'], 0],
  [['--since', '8h', '--agent', 'rune'], ['second', 'fourth'], 0],
] as const)('%j narrows the record', async ([flags, words, omitted]) => {
  const { stdout } = await recorded().user.cpr('events', '--json', ...flags);
  expect(JSON.parse(stdout)).toMatchObject({
    omitted,
    events: words.map((word) => ({ id: expect.stringContaining(word) })),
  });
});

test.for(['--limit=-1', '--limit=100001', '--since=yesterday', '--agent=../x'])('%s is wrong usage', async (flag) => {
  expect(await account().cpr('events', flag)).toMatchObject({ status: 2, stdout: '' });
});

test('a file that cannot be read is named, and the others are still shown', async () => {
  const { user, state } = recorded();
  mkdirSync(join(state, 'agents/mink/events.jsonl'), { recursive: true });
  expect(await user.cpr('events')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('third'),
    stderr: expect.stringContaining('mink/events.jsonl is not a regular file'),
  });
});

test('--follow shows each event once, from here and from the mesh, through a restart of the server', async () => {
  const { user, nats, daemon } = await patient({ running: false });
  await daemon.ask('hold');
  const follow = user.start([...ownProgram('cpr'), 'events', '--follow', '--json', '--nats', nats.url]);
  await follow.printed('Following the mesh');
  await daemon.ask('release');
  await follow.printed('"release"');
  await nats.stop();
  await once(user, { command: 'hold' });
  await follow.printed(/"release"[^]*"hold"/);
  appendFileSync(join(user.env.CPR_HOME, 'state/agents/rune/events.jsonl'), 'nonsense\n');
  await follow.printed('Skipped 1 unreadable line');

  const peer = await (await startNats({ port: nats.port })).client();
  await follow.printed(/only this host[^]*Following the mesh/);
  await eventually(() => peer.request('agents.cpr.rune', '{"command": "ping"}'));
  peer.publish('mesh.event.clomp.state', JSON.stringify(eventOf('rune', 'from afar')));
  await follow.printed('from afar');
  follow.child.kill('SIGINT');
  const { status, stdout } = await follow.ended;
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events.filter(({ kind }) => kind === 'command').map(({ command }) => command)).toEqual([
    'hold',
    'release',
    'hold',
  ]);
  expect(events.find(({ message }) => message === 'from afar').source).toBe('clomp');
  expect(status).toBe(0);
});

test('--follow fails for a login that may not hear events', async () => {
  const config = 'authorization { users: [{ user: a, password: b, permissions: { subscribe: "x" } }] }';
  const user = account({ NATS_URL: (await startNats({ config })).url, NATS_USER: 'a', NATS_PASSWORD: 'b' });
  expect(await user.cpr('events', '--follow')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('hear events'),
  });
});
