import { MeshError } from '@agent-cpr/protocol';
import { BUS_LIMITS } from './limits.ts';

interface Loan {
  agent: string;
  ids: Set<number>;
  timer: NodeJS.Timeout;
}

/** Who waits for messages, and which messages are out with a reader. None of it need outlive the worker. */
export class Readers {
  readonly #loans = new Map<string, Loan>();
  readonly #waiters = new Set<{ agent: string; wake: () => void }>();

  /** Tells whether a message of this agent is out with any other reader. */
  lentToOthers(agent: string, reader: string): (id: number) => boolean {
    const loans = [...this.#loans].filter(([other, loan]) => other !== reader && loan.agent === agent);
    return (id) => loans.some(([, { ids }]) => ids.has(id));
  }

  lend(agent: string, reader: string, ids: number[]): void {
    const loan = this.#loans.get(reader) ?? {
      agent,
      ids: new Set(),
      timer: setTimeout(() => this.takeBack(reader), BUS_LIMITS.leaseMs).unref(),
    };
    for (const id of ids) loan.ids.add(id);
    this.#loans.set(reader, loan);
    this.renew(reader);
  }

  renew(reader: string): void {
    this.#loans.get(reader)?.timer.refresh();
  }

  /** Ends the loan of these messages, or of all. */
  takeBack(reader: string, ids?: number[]): void {
    const loan = this.#loans.get(reader);
    if (!loan) return;
    for (const id of ids ?? [...loan.ids]) loan.ids.delete(id);
    if (loan.ids.size === 0) {
      clearTimeout(loan.timer);
      this.#loans.delete(reader);
    }
    this.wake(loan.agent);
  }

  /** Wakes those who wait as this agent; with null, everyone. */
  wake(agent: string | null): void {
    for (const waiter of this.#waiters) if (agent === null || waiter.agent === agent) waiter.wake();
  }

  /** Ends when the agent is woken, the time is up, or the signal aborts. */
  sleep(agent: string, ms: number, signal: AbortSignal | undefined): Promise<void> {
    if (this.#waiters.size >= BUS_LIMITS.waiters)
      throw new MeshError('limit_reached', `${BUS_LIMITS.waiters} readers are waiting already — stop some of them`);
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        this.#waiters.delete(waiter);
        resolve();
      };
      const waiter = { agent, wake };
      const timer = setTimeout(wake, Math.ceil(ms));
      signal?.addEventListener('abort', wake);
      this.#waiters.add(waiter);
    });
  }
}
