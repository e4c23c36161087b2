import { makePrivateFolder } from '@agent-cpr/files';
import { pollUntil, tryLock } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';

const WAITING_MAX = 64;
const LOCK_WAIT_MS = 100_000;
const LOCK_POLL_MS = 100;

/** One piece of work at a time: in order of arrival in this process, and by a lock among those that share the folder. */
export class Turns {
  readonly #folder: string;
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async take<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#waiting >= WAITING_MAX) throw busy(`${WAITING_MAX} requests are waiting at this gate.`);
    this.#waiting += 1;
    const turn = this.#last.then(() => this.#locked(work)).finally(() => (this.#waiting -= 1));
    this.#last = turn.catch(() => undefined);
    return turn;
  }

  async #locked<Result>(work: () => Promise<Result>): Promise<Result> {
    await makePrivateFolder(this.#folder);
    const lock = await pollUntil(() => tryLock(this.#folder), LOCK_WAIT_MS, LOCK_POLL_MS);
    if (!lock) throw busy(`Another process holds the lock on ${this.#folder}.`);
    return work().finally(() => lock.release());
  }
}

function busy(message: string): MeshError {
  return new MeshError('busy', message, { nextStep: 'Send it again in a minute.' });
}
