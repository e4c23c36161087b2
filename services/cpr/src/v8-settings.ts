import { setFlagsFromString } from 'node:v8';

/** This many requests within the window are a load that optimised code is worth its memory for. */
const BUSY_REQUESTS = 1000;
const BUSY_WINDOW_MS = 10_000;

let uncounted = BUSY_REQUESTS;
let countedFromMs = 0;
let isOptimiserOff = false;

/** Sets V8 up for a process that mostly waits. docs/performance.md says what each flag saves. */
export function favourMemory(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --optimize-for-size --no-sparkplug --no-turbofan');
  isOptimiserOff = true;
}

/** Turns the optimising compiler back on, for good, once requests come fast. */
export function countRequest(): void {
  if (!isOptimiserOff || --uncounted > 0) return;
  isOptimiserOff = performance.now() - countedFromMs > BUSY_WINDOW_MS;
  if (!isOptimiserOff) setFlagsFromString('--turbofan');
  uncounted = BUSY_REQUESTS;
  countedFromMs = performance.now();
}
