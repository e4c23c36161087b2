import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Asks until the answer is truthy, or returns undefined at the deadline. */
export async function pollUntil<T>(
  ask: () => T | false | undefined | Promise<T | false | undefined>,
  timeoutMs: number,
  everyMs: number = 25,
): Promise<T | undefined> {
  const deadline = performance.now() + timeoutMs;
  while (true) {
    const answer = await ask();
    if (answer) return answer;
    const leftMs = deadline - performance.now();
    if (leftMs <= 0) return undefined;
    await sleep(Math.min(everyMs, leftMs));
  }
}
