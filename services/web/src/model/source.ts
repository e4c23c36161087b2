import { setTimeout as sleep } from 'node:timers/promises';
import { MeshError, messageOf } from '@agent-cpr/protocol';

export const CALL = { timeoutMs: 4000 };
export const RETRY_MS = 2000;

export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => undefined);

export const hasCode = (error: unknown, code: string): boolean => error instanceof MeshError && error.code === code;

export const SERVER_AWAY = 'The NATS server does not answer.';
export const ORCHESTRATOR_AWAY = 'No orchestrator answers.';

/** In the same words whichever call met it, so that one outage is told once. */
function reasonOf(error: unknown): string {
  if (hasCode(error, 'no_server')) return SERVER_AWAY;
  return hasCode(error, 'timeout') || hasCode(error, 'no_daemon') ? ORCHESTRATOR_AWAY : messageOf(error);
}

/** One part of the mesh: its last data, and why that is not current. */
export class Source<Value> {
  value: Value;
  readAt: string | null = null;
  fault: { reason: string; isCalm: boolean; isForbidden?: boolean } | undefined = {
    reason: 'Not read yet.',
    isCalm: false,
  };
  isTried: boolean = false;
  readonly #changed: () => void;
  #waking = new AbortController();

  constructor(empty: Value, changed: () => void) {
    this.value = empty;
    this.#changed = changed;
  }

  /** The same object again means that nothing has changed. */
  set(value: Value): void {
    const isNews = value !== this.value || this.fault !== undefined;
    this.value = value;
    this.fault = undefined;
    this.isTried = true;
    this.readAt = new Date().toISOString();
    if (isNews) this.#changed();
  }

  /** What was never there, or never allowed, is no alarm. What has gone away is. */
  fail(error: unknown): void {
    const isCalm = this.readAt === null && (hasCode(error, 'no_daemon') || hasCode(error, 'forbidden'));
    this.fault = { reason: reasonOf(error), isCalm, isForbidden: hasCode(error, 'forbidden') };
    this.isTried = true;
    this.#changed();
  }

  /** Has it read again now. */
  wake(): void {
    this.#waking.abort();
  }

  async poll(read: () => Promise<Value>, everyMs: number, signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.wake());
    while (!signal.aborted) {
      const waking = (this.#waking = new AbortController());
      try {
        this.set(await read());
      } catch (error) {
        this.fail(error);
      }
      await pause(this.fault ? Math.max(everyMs, RETRY_MS) : everyMs, waking.signal);
    }
  }
}
