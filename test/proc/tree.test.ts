import { randomUUID } from 'node:crypto';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { accountOf, run, runTree, sweepMarked, type TreeOptions } from '@agent-cpr/proc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { launchLine, READ_LAUNCH_LINE } from '../../packages/proc/src/tree-user.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';

/** Prints `ready` once a child has left the session and another has dropped the mark. */
const ESCAPES = `
  (setsid sh -c ': > a; exec sleep 600' &)
  (env -u CPR_MARK sh -c ': > b; exec sleep 600' &)
  until [ -e a -a -e b ]; do sleep 0.01; done; echo ready`;

function start(script: string, more: Partial<TreeOptions> = {}) {
  const user = account();
  const output = { stdout: '', stderr: '' };
  const ended = runTree({
    command: ['sh', '-c', script],
    env: user.env,
    cwd: user.home,
    marker: randomUUID(),
    timeoutMs: 50_000,
    onStdout: (text) => (output.stdout += text),
    onStderr: (text) => (output.stderr += text),
    ...more,
  });
  return { ...user, output, ended, ready: () => eventually(() => expect(output.stdout).toContain('ready')) };
}

test('a program with no input finds its end at once', async () => {
  const { ended, output } = start('cat; readlink /proc/self/fd/0');
  expect(await ended).toMatchObject({ exitCode: 0 });
  expect(output.stdout).toBe('/dev/null\n');
});

test('a program gets its input and the given environment alone, and all its output comes back', async () => {
  const input = 'é🙂'.repeat(100_000);
  const started: number[] = [];
  const { ended, output } = start('cat; echo "$$ $CPR_MARK ${VITEST-unset}" >&2; exit 3', {
    input,
    marker: 'mark-of-this-test',
    runAs: userInfo().username,
    onStarted: ({ pid }) => started.push(pid),
  });
  expect(await ended).toEqual({ exitCode: 3, signal: null, ending: 'exited' });
  expect(output).toEqual({ stdout: input, stderr: `${started[0]} mark-of-this-test unset\n` });
});

test('a normal exit ends the children that left the session or dropped the mark, and no other run', async () => {
  const stop = new AbortController();
  const tree = start(ESCAPES);
  const neighbour = start(`${ESCAPES}; exec sleep 600`, { signal: stop.signal });
  expect(await tree.ended).toEqual({ exitCode: 0, signal: null, ending: 'exited' });
  expect(tree.processes()).toEqual([]);
  await neighbour.ready();
  await eventually(() => expect(neighbour.processes()).toHaveLength(3));
  stop.abort();
  expect(await neighbour.ended).toMatchObject({ ending: 'aborted', signal: 'SIGTERM' });
  expect(neighbour.processes()).toEqual([]);
});

test('a tree that ignores SIGTERM and goes on forking is killed', async () => {
  const stop = new AbortController();
  const tree = start(`trap '' TERM; echo ready; while :; do setsid sleep 600 & sleep 0.2; done`, {
    signal: stop.signal,
  });
  await tree.ready();
  stop.abort();
  expect(await tree.ended).toEqual({ exitCode: null, signal: 'SIGKILL', ending: 'aborted' });
  expect(tree.processes()).toEqual([]);
});

test('the deadline ends a run', async () => {
  const tree = start('sleep 600 & sleep 600', { timeoutMs: 50 });
  expect(await tree.ended).toMatchObject({ ending: 'timeout' });
  expect(tree.processes()).toEqual([]);
});

test('the program gets the stop signal that was asked for, and its last words are kept', async () => {
  const stop = new AbortController();
  const script = `process.on('SIGINT', () => (console.log('bye'), process.exit())); console.log('ready'); setInterval(() => {}, 1e3)`;
  const tree = start('', { command: [process.execPath, '-e', script], signal: stop.signal, stopSignal: 'SIGINT' });
  await tree.ready();
  stop.abort();
  expect(await tree.ended).toMatchObject({ ending: 'aborted', exitCode: 0 });
  expect(tree.output.stdout).toBe('ready\nbye\n');
});

test('an orphan that cannot be traced does not hold the run open by its pipes', async () => {
  const tree = start(`(setsid env -u CPR_MARK sh -c ': > a; exec sleep 600' &); until [ -e a ]; do sleep 0.01; done`);
  expect(await tree.ended).toMatchObject({ ending: 'exited', exitCode: 0 });
});

test('a run that is aborted already does not start', async () => {
  const tree = start('echo ran', { signal: AbortSignal.abort(), onStarted: () => expect.unreachable() });
  expect(await tree.ended).toEqual({ exitCode: null, signal: null, ending: 'aborted' });
});

test.for([
  [{ command: ['no-such-program'] }, 'Cannot find no-such-program'],
  [{ command: ['/etc/passwd'] }, 'Not allowed to run /etc/passwd'],
  [{ cwd: '/no/such/folder' }, 'The folder /no/such/folder does not exist'],
  [{ runAs: 'no-such-user' }, 'There is no user "no-such-user"'],
  [{ env: { KEY: 'a\0b' } }, 'holds a NUL'],
  [{ command: ['true', 'x'.repeat(3_000_000)] }, '128 KiB'],
] as [Partial<TreeOptions>, string][])('what cannot start says why: $1', async ([options, error]) => {
  expect(await start('true', options).ended).toMatchObject({
    ending: 'not_started',
    error: expect.stringContaining(error),
  });
});

test('a sweep ends what carries that very mark, and its children', async () => {
  const [left, other, marker] = [account(), account(), randomUUID()];
  const script = ['sh', '-c', `env -u CPR_MARK sh -c 'echo ready; exec sleep 600' & wait`];
  await left.start(script, { env: { CPR_MARK: marker } }).printed('ready');
  await other.start(script, { env: { CPR_MARK: `${marker}2` } }).printed('ready');
  expect(await sweepMarked(marker)).toBe(true);
  expect(left.processes()).toEqual([]);
  await eventually(() => expect(other.processes()).toHaveLength(2));
});

test('an account has its ids, home and shell', async () => {
  const { username: name, uid, gid, homedir: home, shell } = userInfo();
  expect(await accountOf(name)).toEqual({ name, uid, gid, home, shell });
});

test("any argument, variable and input survives the way to another user's shell", async () => {
  const { home } = account();
  const program = write(join(home, "it's a program"), '#!/bin/sh\nprintf "%s|%s|" "$1" "$VALUE"; cat', 0o755);
  const text = fc.string({ unit: fc.constantFrom(...'a \n\r\t\'"\\$`;*~#=-é') });
  await fc.assert(
    fc.asyncProperty(text, text, text, async (argument, VALUE, rest) => {
      const input = launchLine([program, argument], { VALUE }, home) + rest;
      const { stdout } = await run('sh', ['-c', READ_LAUNCH_LINE], { input: `${input}.`, timeoutMs: 30_000 });
      expect(stdout.replace(/^cpr-launched \d+\n/, '')).toBe(`${argument}|${VALUE}|${rest}.`);
    }),
    { numRuns: 30 },
  );
});
