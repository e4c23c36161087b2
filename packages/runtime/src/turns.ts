/** Lets one holder at a time have each key, in the order of asking. */
export class Turns {
  readonly #waiting = new Map<string, Set<() => void>>();

  isTaken(key: string): boolean {
    return this.#waiting.has(key);
  }

  /** Holds the key for as long as `work` takes. */
  async run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    await this.take(key);
    try {
      return await work();
    } finally {
      this.release(key);
    }
  }

  /** Resolves to true with the key held, or to false when the signal ended the wait. */
  async take(key: string, signal?: AbortSignal): Promise<boolean> {
    const line = this.#waiting.get(key);
    if (line) return waitIn(line, signal);
    this.#waiting.set(key, new Set());
    return true;
  }

  release(key: string): void {
    const [next] = this.#waiting.get(key) ?? [];
    if (next) next();
    else this.#waiting.delete(key);
  }
}

/** Joins a line. Resolves to true when the function that it put there is called, or to false on the signal. */
export function waitIn(line: Set<() => void>, signal?: AbortSignal, onTurn?: () => void): Promise<boolean> {
  return new Promise((resolve) => {
    const leave = (isCalled: boolean): void => {
      line.delete(onCall);
      signal?.removeEventListener('abort', onAbort);
      if (isCalled) onTurn?.();
      resolve(isCalled);
    };
    const onCall = (): void => leave(true);
    const onAbort = (): void => leave(false);
    line.add(onCall);
    signal?.addEventListener('abort', onAbort);
    if (signal?.aborted) onAbort();
  });
}
