import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** This many requests within the window are a load that optimised code is worth its memory for. */
const BUSY_REQUESTS = 1000;
const BUSY_WINDOW_MS = 10_000;
const GARBAGE_BYTES_MAX = 512 * 1024;
const GARBAGE_CHECK_MS = 5000;

let uncounted = BUSY_REQUESTS;
let countedFromMs = 0;
let isOptimiserOff = false;

/** Sets V8 up for a process that mostly waits. docs/performance.md says what each flag saves. */
export function favourMemory(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --optimize-for-size --no-sparkplug --no-turbofan --expose-gc');
  isOptimiserOff = true;
  collectEarly(runInNewContext('gc') as () => void);
}

/** Each health check leaves a few KiB in the old space, and V8 would let megabytes of that pile up. */
function collectEarly(collect: () => void): void {
  const usedBytes = (): number =>
    getHeapSpaceStatistics().find((space) => space.space_name === 'old_space')?.space_used_size ?? 0;
  let liveBytes = usedBytes();
  setInterval(() => {
    if (usedBytes() > liveBytes + GARBAGE_BYTES_MAX) {
      collect();
      liveBytes = usedBytes();
    } else liveBytes = Math.min(liveBytes, usedBytes());
  }, GARBAGE_CHECK_MS).unref();
}

/** Turns the optimising compiler back on, for good, once requests come fast. */
export function countRequest(): void {
  if (!isOptimiserOff || --uncounted > 0) return;
  isOptimiserOff = performance.now() - countedFromMs > BUSY_WINDOW_MS;
  if (!isOptimiserOff) setFlagsFromString('--turbofan');
  uncounted = BUSY_REQUESTS;
  countedFromMs = performance.now();
}
