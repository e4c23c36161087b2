import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { CLIS } from '../../../packages/teams/src/a2a/spawn/clis.ts';
import { account } from '../../support/processes.ts';
import { eventually, write } from '../../support/scratch.ts';

/** An account whose opencode is a shell script. */
function withAgent(script: string) {
  const user = account();
  write(join(user.home, '.opencode/bin/opencode'), `#!/bin/sh\n${script}\n`, 0o755);
  write(join(user.home, 'my kit'), '\uFEFFCount the herons.\n');
  const spawn = (...more: string[]) =>
    user.cpr('a2a-spawn', '--cli', 'opencode', '--id', 'a/b', '--kit-file', 'my kit', '--project', 'demo', ...more);
  const log = join(user.env.CPR_HOME, 'state/a2a-logs/demo/a%2fb.log');
  const logged = (text: string) => eventually(() => expect(readFileSync(log, 'utf8')).toContain(text));
  return { user, spawn, log, logged };
}

test('the agent gets its kit on stdin, and a private log records its output and exit status', async () => {
  const { spawn, log, logged } = withAgent('echo "$$ $A2A_PROJECT $*"; cat; echo >&2; exit 7');
  const { status, stdout, stderr } = await spawn('--model', 'm1', '--provider', '', '--', 'dropped');
  expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: expect.stringMatching(/^\d+\n$/), stderr: '' });
  await logged('exited with status 7');
  await logged(`${stdout.trim()} demo run --dangerously-skip-permissions -m m1\n`);
  await logged('Count the herons.\n\n---\nBegin.');
  expect(statSync(log).mode & 0o777).toBe(0o600);
});

test.for(['SIGTERM', 'SIGKILL'])('%s to the printed pid also ends what the agent started', async (signal) => {
  const { user, spawn, logged } = withAgent('(setsid sleep 600 &); echo started; exec sleep 600');
  const pid = Number((await spawn()).stdout);
  await logged('started');
  process.kill(pid, signal);
  await logged(`ended by ${signal}`);
  await eventually(() => expect(user.processes()).toEqual([]));
});

test('--timeout ends an agent that hangs', async () => {
  const { user, spawn, logged } = withAgent('exec sleep 600');
  await spawn('--timeout', '0.1');
  await logged('ended at its time limit of 0.1 s');
  await eventually(() => expect(user.processes()).toEqual([]));
});

test.for([
  [['--cli', ''], '--cli required (claude|opencode|pi)'],
  [['--cli', 'codex'], "unknown CLI 'codex' (expected claude|opencode|pi)"],
  [['--kit-file', 'none'], 'cannot read kit file none'],
  [['--wat'], 'unknown arg --wat'],
  [['--max-budget-usd', '1'], 'opencode has no cost limit — use --timeout'],
] as const)('%j is refused', async ([args, message]) => {
  const { spawn, log } = withAgent('true');
  expect(await spawn(...args)).toMatchObject({ status: 2, stdout: '', stderr: `a2a-spawn: ${message}\n` });
  expect(existsSync(log)).toBe(false);
});

test('a CLI that is missing, or cannot start, gives no pid', async () => {
  const { user, spawn } = withAgent('true');
  const args = ['a2a-spawn', '--cli', 'pi', '--id', 'a', '--kit-file', 'my kit'];
  const missing = await user.start([...ownProgram('cpr'), ...args], { env: { PATH: user.home } }).ended;
  expect(missing).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('cannot find pi') });
  write(join(user.home, '.opencode/bin/opencode'), '#!/no/such/interpreter\n');
  expect(await spawn()).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('its interpreter') });
});

test.for(['claude', 'opencode', 'pi'] as const)("the kit is not on %s's command line", (cli) => {
  const { args, input } = CLIS[cli].commandLine({ cli, id: 'a', kitFile: 'k' }, { path: '/k', text: 'herons' }, false);
  expect(args.join(' ')).not.toContain('herons');
  expect(args.includes('/k') || input?.includes('herons')).toBe(true);
});
