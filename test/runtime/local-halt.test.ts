import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { LocalHalt } from '@agent-cpr/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

test('a halt is looked for four times a second while something runs or it is on, and seldom otherwise', () => {
  const stateDir = scratch();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const halt = new LocalHalt({ paths: { stateDir } } as Config, stateDir);
  const seen: boolean[] = [];
  const looksIn = (ms: number) => (vi.advanceTimersByTime(ms), seen.splice(0));
  halt.watch((isOn) => seen.push(isOn));
  expect(looksIn(2250)).toEqual([false, false]);
  halt.showRunning(1);
  const file = write(join(stateDir, 'halted.json'), '{}');
  expect(looksIn(250)).toEqual([true]);
  halt.showRunning(0);
  expect(looksIn(500)).toEqual([true, true]);
  rmSync(file);
  expect(looksIn(2000)).toEqual([false]);
  halt.unwatch();
  expect(looksIn(9000)).toEqual([]);
});
