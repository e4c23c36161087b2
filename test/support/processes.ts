import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram, readProcess } from '@agent-cpr/proc';
import { expect, onTestFinished } from 'vitest';
import { eventually, scratch } from './scratch.ts';

/**
 * An empty account: its own HOME and CPR_HOME, and nothing else of the developer's. Every process
 * that inherits its environment, however detached, is killed when the test ends.
 */
export function account(extra: Record<string, string> = {}) {
  const home = scratch();
  const env = { PATH: process.env.PATH!, HOME: home, CPR_HOME: join(home, 'cpr'), CPR_TEST_ACCOUNT: home, ...extra };
  const processes = () => processesMarked(`CPR_TEST_ACCOUNT=${home}`);
  const children: ChildProcess[] = [];
  onTestFinished(() =>
    eventually(() => {
      const left = processes();
      for (const pid of left) process.kill(pid, 'SIGKILL');
      // sshd writes its title over its environment, and so loses the mark.
      for (const child of children) child.kill('SIGKILL');
      expect(left).toEqual([]);
    }),
  );

  /** Starts a program in the background. */
  const start = ([program, ...args]: string[], { input = '', env: more = {} as Record<string, string> } = {}) => {
    const child = spawn(program, args, { env: { ...env, ...more }, cwd: home });
    if (child.pid) children.push(child);
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    child.stdin.on('error', () => {}).end(input);
    const ended = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }));
    const printed = (expected: string | RegExp) =>
      eventually(() => expect(output.stdout + output.stderr).toMatch(expected));
    return { child, pid: child.pid!, output, ended, printed };
  };
  const cpr = (...args: string[]) => start([...ownProgram('cpr'), ...args]).ended;
  return { home, env, configFile: join(env.CPR_HOME, 'config.yaml'), processes, start, cpr };
}

export type Account = ReturnType<typeof account>;

function processesMarked(mark: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(mark);
      } catch {
        return false;
      }
    })
    .map(Number);
}

/** The guard of a worker or a bridge that has started something. */
export function guardOf(service: number): number {
  const isGuard = (pid: number) =>
    readProcess(pid)?.parentPid === service && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('cpr-guard');
  const guard = readdirSync('/proc').map(Number).filter(Number.isInteger).find(isGuard);
  expect(guard).toBeDefined();
  return guard!;
}
