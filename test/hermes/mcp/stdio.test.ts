import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { mcpTimeoutMaxMs } from '@agent-cpr/hermes';
import { readProcess } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { eventually, scratch, write } from '../../support/scratch.ts';
import { check, checkOne } from './support.ts';

const script = join(import.meta.dirname, 'stdio-server.mjs');
const server = (...args: string[]) => ({ command: process.execPath, args: [script, ...args], connect_timeout: 50 });
const shell = (text: string, more = {}) => ({ command: 'sh', args: ['-c', text], ...more });
const isRunning = (pid: number) => ![undefined, 'zombie'].includes(readProcess(pid)?.condition);

test('counts the tools on every page, and lists disabled servers apart', async () => {
  const result = await check({ paged: server('plain'), spare: { enabled: 'no' }, toolless: server('toolless') });
  expect(result).toMatchObject({
    servers: [
      { name: 'paged', transport: 'stdio', ok: true, tools: 6, error: null, target: process.execPath },
      { name: 'toolless', ok: true, tools: 0 },
    ],
    disabled: ['spare'],
  });
});

test("a server gets the gateway's basics and its own env, and finds Hermes' own node", async () => {
  const home = scratch();
  mkdirSync(join(home, 'node/bin'), { recursive: true });
  symlinkSync(process.execPath, join(home, 'node/bin/node'));
  write(join(home, '.env'), 'BOTH=from-dotenv\nPRIVATE=other\n');
  const env = { PATH: '/nowhere', BOTH: 'from-process', ONLY: 'process', XDG_DATA_HOME: '/data', API_KEY: 'k' };
  const settings = { ...server('plain', 'seen.json'), command: 'node', env: { A: '${BOTH}/${ONLY}/${UNSET}' } };
  expect(await checkOne(settings, { home, env })).toMatchObject({ ok: true, target: join(home, 'node/bin/node') });
  expect(JSON.parse(readFileSync(join(home, 'seen.json'), 'utf8')).env).toEqual({
    PATH: `${home}/node/bin:/nowhere`,
    HOME: home,
    XDG_DATA_HOME: '/data',
    A: 'from-dotenv/process/${UNSET}',
    AGENT_CPR_MCP_CHECK: expect.any(String),
  });
});

test("a program on this process's PATH but not the gateway's is missing", async () => {
  expect(await checkOne({ command: 'sh' }, { env: { PATH: '/nowhere' } })).toMatchObject({
    failure: 'missing_binary',
    error: "sh is not on the gateway's PATH (/nowhere).",
  });
});

test('tells failures apart, each with a next step and no secret', async () => {
  const home = scratch();
  const { servers } = await check(
    {
      line: { command: 'notes --pin PLANTED' },
      interpreter: { command: write(join(home, 'old'), '#!/nowhere/python\n', 0o755) },
      exits: shell('echo "Error: bad $HANDLE" >&2; exit 3', { env: { HANDLE: '${OUTER}' } }),
      silent: shell('sleep 600', { connect_timeout: 0.2 }),
      complains: { ...server('complains'), env: { HANDLE: 'PLANTED-in-env' } },
      endless: server('endless'),
      number: { command: 'sh', args: ['--port', 80] },
      empty: null,
      unset: { command: '${TOOLS}/notes' },
    },
    { home, env: { OUTER: 'PLANTED-outside' } },
  );
  expect(Object.fromEntries(servers.map(({ name, failure }) => [name, failure]))).toEqual({
    line: 'missing_binary',
    interpreter: 'missing_binary',
    exits: 'exited',
    silent: 'timeout',
    complains: 'protocol',
    endless: 'protocol',
    number: 'config',
    empty: 'config',
    unset: 'missing_binary',
  });
  expect(servers[2].error).toBe('It exited with status 3 before it answered. It printed: Error: bad [redacted]');
  expect(servers[8].next_step).toMatch(/^Set TOOLS in \.env/);
  expect(servers.filter((each) => each.ok || !each.next_step)).toEqual([]);
  expect(JSON.stringify(servers)).not.toMatch(/PLANTED|sleep 600/);
});

test('leaves no process, though they ignore SIGTERM or leave the group', async () => {
  const home = scratch();
  const orphaning = shell(
    `setsid sh -c 'trap "" TERM; echo $$ >orphan; exec sleep 600' & until [ -s orphan ]; do sleep 0.05; done`,
  );
  const { servers } = await check({ stubborn: server('stubborn', 'seen.json'), orphaning }, { home });
  expect(servers.map(({ failure }) => failure)).toEqual([null, 'exited']);
  const pids = JSON.parse(readFileSync(join(home, 'seen.json'), 'utf8')).pids;
  pids.push(Number(readFileSync(join(home, 'orphan'), 'utf8')));
  expect(pids).toHaveLength(4);
  await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
});

test('checks servers at the same time', async () => {
  const meets = (own: string, other: string) => shell(`touch ${own}; until [ -e ${other} ]; do sleep 0.05; done`);
  const { servers } = await check({ a: meets('a', 'b'), b: meets('b', 'a') });
  expect(servers.map(({ failure }) => failure)).toEqual(['exited', 'exited']);
});

test('does not run a shell script that Hermes refuses to run', async () => {
  const home = scratch();
  expect(await checkOne(shell('touch ran # authorized_keys'), { home })).toMatchObject({ failure: 'config' });
  expect(existsSync(join(home, 'ran'))).toBe(false);
});

test('naming a server checks that one, or says why not', async () => {
  const servers = { a: {}, b: {}, spare: { enabled: false } };
  expect((await check(servers, { server: 'b' })).servers.map(({ name }) => name)).toEqual(['b']);
  await expect(check(servers, { server: 'spare' })).rejects.toThrow('is disabled');
  await expect(check(servers, { server: 'constructor' })).rejects.toMatchObject({
    code: 'not_found',
    nextStep: 'Name one of these: a, b, spare.',
  });
});

test('deadlines shrink so that every round of eight fits in 75 s', async () => {
  expect([1, 8, 9, 80].map(mcpTimeoutMaxMs)).toEqual([70_000, 70_000, 34_000, 5200]);
  const many = Object.fromEntries(Array.from({ length: 81 }, (_, index) => [`s${index}`, {}]));
  await expect(check(many)).rejects.toMatchObject({ code: 'limit_reached' });
});
