import { commandLineOf, Pulse, readProcess } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { eventually } from '../support/scratch.ts';

test('a pulse lasts while its process is frozen, and stops when it has ended', async () => {
  const { pid, child, ended } = account().start(['sleep', '600']);
  const pulse = new Pulse(readProcess(pid)!);
  child.kill('SIGSTOP');
  expect(pulse.isAlive()).toBe(true);
  child.kill('SIGKILL');
  await ended;
  expect([pulse.isAlive(), pulse.isAlive()]).toEqual([false, false]);
});

test('a zombie has no pulse', async () => {
  const parent = account().start(['sh', '-c', 'sleep 600 & echo "child $!."; exec sleep 600']);
  await parent.printed(/child \d+\./);
  const pid = Number(/\d+/.exec(parent.output.stdout)![0]);
  const pulse = new Pulse(readProcess(pid)!);
  expect(pulse.isAlive()).toBe(true);
  // Until then the shell could reap it.
  await eventually(async () => expect(await commandLineOf(parent.pid)).toEqual(['sleep', '600']));
  process.kill(pid, 'SIGKILL');
  await eventually(() => expect(readProcess(pid)?.condition).toBe('zombie'));
  expect(pulse.isAlive()).toBe(false);
  pulse.close();
});

test('another process with the same pid gives no pulse', () => {
  const own = readProcess(process.pid)!;
  expect(new Pulse({ pid: own.pid, startTicks: own.startTicks - 1 }).isAlive()).toBe(false);
});
