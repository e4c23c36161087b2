import { loadConfig } from '@agent-cpr/config';
import {
  foreignEnvironment,
  isAlive,
  parseProcessStat,
  parseUnitStatus,
  readProcess,
  run,
  shellQuote,
  stopProcess,
  tryLock,
} from '@agent-cpr/proc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { eventually, scratch } from '../support/scratch.ts';

test("a process's name, whatever it holds, does not shift its other fields", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', ' ', ')', '(', 'Z', '\n') }), (name) => {
      expect(parseProcessStat(`12 (${name}) T 7 ${'0 '.repeat(17)}999 0 0`)).toEqual({
        pid: 12,
        parentPid: 7,
        sessionId: 0,
        startTicks: 999,
        condition: 'frozen',
      });
    }),
  );
});

test('stopping escalates to the whole tree, and never touches a reused pid', async () => {
  const user = account();
  const shell = user.start(['sh', '-c', 'trap "" TERM; sleep 600 & echo ready; wait']);
  await shell.printed('ready');
  const id = readProcess(shell.pid)!;
  expect(await stopProcess({ ...id, startTicks: id.startTicks - 1 }, 10)).toBe('exited');
  expect(isAlive(id)).toBe(true);
  expect(await stopProcess(id, 50)).toBe('killed');
  await eventually(() => expect(user.processes()).toEqual([]));
});

test('a run ends at its deadline with its children, and a missing program is named', async () => {
  const user = account();
  expect(await run('sh', ['-c', 'sleep 600 & sleep 600'], { env: user.env, timeoutMs: 200 })).toMatchObject({
    ok: false,
    timedOut: true,
  });
  await eventually(() => expect(user.processes()).toEqual([]));
  expect(await run('no-such-program', [], { timeoutMs: 30_000 })).toMatchObject({
    ok: false,
    stderr: 'Cannot run no-such-program (ENOENT).',
  });
});

test('one of many takers gets a lock, until it lets go', async () => {
  const folder = scratch();
  const held = (await Promise.all(Array.from({ length: 8 }, () => tryLock(folder)))).filter(
    (lock) => lock !== undefined,
  );
  expect(held).toHaveLength(1);
  await held[0].release();
  await (await tryLock(folder))!.release();
});

test('a quoted word reaches a program unchanged', async () => {
  const words = fc.sample(fc.string({ unit: 'grapheme-ascii' }), 100);
  const { stdout } = await run('sh', ['-c', `printf '<%s>' ${words.map(shellQuote).join(' ')}`], { timeoutMs: 30_000 });
  expect(stdout).toBe(words.map((word) => `<${word}>`).join(''));
});

test("control characters in a unit's environment are read back", () => {
  const shown = String.raw`Environment="A=n\nl\t" "B=\001\177" "C=\\n\$x"`;
  expect(parseUnitStatus({ name: 'a', scope: 'user' }, shown).environment).toEqual({
    A: 'n\nl\t',
    B: '\x01\x7f',
    C: '\\n$x',
  });
});

test("a unit's environment and program are read as systemd prints them", () => {
  const shown =
    'Id=a.service\nMainPID=0\nEnvironment=A=1=2 "HERMES_HOME=/my home/\\"x\\""\nExecStart={ path=/my bin/python ; argv[]=x ; }\n';
  expect(parseUnitStatus({ name: 'a', scope: 'user' }, shown)).toMatchObject({
    name: 'a.service',
    mainPid: undefined,
    program: '/my bin/python',
    environment: { A: '1=2', HERMES_HOME: '/my home/"x"' },
  });
});

test("no part of a NATS login is passed on to someone else's program", async () => {
  const env: Record<string, string> = { CPR_HOME: scratch() };
  // Whatever the config reads as NATS_*, so that a new variable cannot be forgotten.
  const asked = new Set<string>();
  await loadConfig({}, new Proxy(env, { get: (_, name: string) => (asked.add(name), env[name]) }));
  const login = [...asked].filter((name) => name.startsWith('NATS_'));
  expect(login).toContain('NATS_SEED');
  const given = Object.fromEntries([...login, 'LANG'].map((name) => [name, 'x']));
  expect(foreignEnvironment(given)).toEqual({ LANG: 'x' });
});
