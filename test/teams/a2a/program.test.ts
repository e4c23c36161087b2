import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ownProgram } from '@agent-cpr/proc';
import { installTools, parseDoor, type BusRequest } from '@agent-cpr/teams';
import { expect, onTestFinished, test } from 'vitest';
import { jobMesh } from '../../support/jobs.ts';
import { startNats } from '../../support/nats.ts';
import { account } from '../../support/processes.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';

const A2A = [...ownProgram('cpr'), 'a2a'];
const MESSAGE = { id: 1, sender: 'al', recipient: null, body: 'hi', thread_id: null, priority: 3, requires_ack: 0 };

/** A door that answers with what `decide` gives, and hangs up when that is nothing. */
async function scriptedDoor(decide: (request: BusRequest) => unknown) {
  const value = `cpr-test-${crypto.randomUUID()}:token`;
  const requests: BusRequest[] = [];
  const server = createServer((socket) =>
    createInterface({ input: socket })
      .on('error', () => undefined)
      .on('line', (line) => {
        requests.push(JSON.parse(line));
        const result = decide(requests.at(-1)!);
        if (result === undefined) socket.destroy();
        else socket.write(`${JSON.stringify({ ok: true, result })}\n`);
      }),
  );
  await once(server.listen(parseDoor(value)!.path), 'listening');
  onTestFinished(() => void server.close());
  return { user: account({ A2A_DOOR: value, TZ: 'UTC' }), requests, ops: () => requests.map(({ op }) => op) };
}

const lending = (body: string) => (request: BusRequest) =>
  request.op === 'recv' ? { items: [{ ...MESSAGE, body, created_at: 61 }] } : {};

test('a conversation over NATS prints what scripts expect', { timeout: 120_000 }, async () => {
  const { user } = await jobMesh();
  const a2a = async (line: string, input = '') => {
    const { status, stdout, stderr } = await user.start([...A2A, '--project', 'x y.*', ...line.split(' ')], { input })
      .ended;
    return `${status} ${stdout}${stderr}`.replace(/\d\d:\d\d:\d\d/g, 'TIME');
  };
  expect(await a2a('list')).toMatch(/^1 a2a: no a2a project .*a2a init/);
  expect(await a2a('register al --pid 7')).toBe("0 registered agent 'al' in project 'x y.*'\n");
  await a2a('register bob --role critic');
  await a2a('register bob --upsert --role=');
  expect(await a2a('list --json')).toMatch(/\n {4}"pid": 7,\n.*"role": "critic"/s);
  expect(await a2a('peek --limit 0')).toBe('1 a2a: --limit must be a positive integer\n');
  const waiting = a2a('recv --as bob --wait 100');
  expect(await a2a('send bob - --from al --thread t --require-ack', 'é\r\ntwo\n')).toBe('0 #1 al -> bob (NORMAL)\n');
  expect(await waiting).toBe('0 [TIME] #1 al -> bob [thread:t] [NORM] [ACK]\n    é\n    two\n');
  expect(
    await Promise.all(['recv --as bob', 'wait --as bob --timeout 0', 'peek --json'].map((line) => a2a(line))),
  ).toEqual([
    '0 ',
    '2 a2a: timeout: only 0 unread (wanted 1)\n',
    expect.stringContaining('"body": "\\u00e9\\r\\ntwo\\n"'),
  ]);
  expect(await a2a('task-create Fix it')).toBe('0 task #1 created: Fix it (planned)\n');
  expect(await a2a('task-claim 1 --as al')).toBe("0 task #1 claimed by 'al' -> in_progress\n");
  expect(await a2a('task-claim 1 --as bob')).toBe("1 a2a: task #1 already assigned to 'al'\n");
  expect(await a2a('clear --yes')).toBe('0 cleared x y.* project database\n');
});

test('with nobody serving, it names the part that is missing', async () => {
  const user = account();
  const said = async (env: Record<string, string>) => {
    const { status, stdout, stderr } = await user.start([...A2A, 'init'], { env }).ended;
    expect([status, stdout]).toEqual([1, '']);
    return stderr;
  };
  expect(await said({ NATS_URL: `nats://127.0.0.1:${await freePort()}` })).toMatch(/^a2a: No NATS server answers/);
  const { url } = await startNats();
  expect(await said({ NATS_URL: url })).toMatch(/^a2a: no worker is connected.*cpr up/);
  expect(await said({ A2A_DOOR: `cpr-test-${crypto.randomUUID()}:token` })).toMatch(/team session has ended/);
  expect((await user.cpr('--nats', url, 'a2a', 'recv', '--as', 'x y')).stderr).toMatch(/^a2a: no worker is connected/);
});

test('the installed program uses the door, reads no config, and confirms what it printed', async () => {
  const { user, ops } = await scriptedDoor(lending('hi'));
  write(user.configFile, 'not: [valid');
  const { A2A_BIN } = await installTools(join(user.home, "the team's tools"));
  const { stdout } = await user.start([A2A_BIN, 'recv', 'bob']).ended;
  expect(stdout).toBe('[00:01:01] #1 al -> ALL [NORM]\n    hi\n');
  expect(ops()).toEqual(['recv', 'confirm']);
});

test('messages that could not be written are given back', async () => {
  const { user, ops } = await scriptedDoor(lending('hi'));
  const ended = await user.start(['/bin/sh', '-c', '"$@" >/dev/full', 'sh', ...A2A, 'recv', 'bob']).ended;
  expect(ended).toMatchObject({ status: 1, stderr: expect.stringContaining('stay unread') });
  expect(ops()).toEqual(['recv', 'give-back']);
});

test('a reader whose pipe is full keeps its loan, and confirms only once all is written', async () => {
  const { user, ops } = await scriptedDoor(lending('x'.repeat(800_000)));
  const reader = user.start([...A2A, 'recv', 'bob']);
  reader.child.stdout.pause();
  await eventually(() => expect(ops()).toContain('renew'));
  expect(ops()).not.toContain('confirm');
  reader.child.stdout.resume();
  expect((await reader.ended).stdout.length).toBeGreaterThan(800_000);
  expect(ops().at(-1)).toBe('confirm');
});

test('a send whose answer was lost is repeated under the same id', async () => {
  let asked = 0;
  const { user, requests } = await scriptedDoor(() => (asked++ ? MESSAGE : undefined));
  expect((await user.cpr('a2a', 'send', 'all', 'hi', '--from', 'al')).stdout).toBe('#1 al -> ALL (NORMAL)\n');
  expect(requests).toEqual([requests[0], requests[0]]);
});
