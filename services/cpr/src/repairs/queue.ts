import { replyErrorOf } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import type { Outcome } from '../state.ts';
import { runRepairTask } from '../tasks/run.ts';
import { resumeRepair, type RepairRequest } from './exclusive.ts';
import { acquireRepairLock, busyError, turnDeadlineMs } from './lock.ts';
import { restartGateway } from './restart.ts';
import { rollbackConfig } from './rollback.ts';

/** Takes this process's repairs one at a time, and chooses where each runs. The lock orders them across processes. */
export class RepairQueue {
  readonly #agent: Agent;
  readonly #restartsHere: boolean;
  #tail: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  /** How many turns have ended, so that a check can tell that one came in between. */
  finished = 0;

  /**
   * The daemon restarts in its own process, which needs the least. `--once` may have been run by the very
   * gateway that it stops, so it hands even that to a detached process.
   */
  constructor(agent: Agent, mode: 'daemon' | 'once') {
    this.#agent = agent;
    this.#restartsHere = mode === 'daemon';
  }

  get isIdle(): boolean {
    return this.#waiting === 0;
  }

  async drained(): Promise<void> {
    await this.#tail;
  }

  submit(request: RepairRequest): Promise<Outcome> {
    return this.inTurn(async () => {
      const agent = this.#agent;
      if (Date.now() > turnDeadlineMs(agent, request.arrivedMs)) throw busyError(agent);
      await this.#resume();
      if (request.command === 'restart-gateway' && this.#restartsHere) return restartGateway(agent, request);
      if (request.command === 'rollback-config' && this.#restartsHere) return rollbackConfig(agent, request);
      return runRepairTask(agent, 'repair', request).catch(async (error: unknown) => {
        // If its process died half way, the gateway must not be left down.
        const resumed = await this.#resume();
        if (resumed) return resumed;
        throw error;
      });
    });
  }

  /** Finishes a repair that a dead process left, if there is one. */
  resume(): Promise<Outcome | undefined> {
    return this.inTurn(() => this.#resume());
  }

  async #resume(): Promise<Outcome | undefined> {
    const agent = this.#agent;
    const intent = await agent.state.intent.read();
    const lock = intent && (await acquireRepairLock(agent, 0));
    if (!lock) return undefined;
    await lock.release();
    if (!intent.session) return resumeRepair(agent, undefined);
    // If the task fails again, give up on the session and bring the gateway back.
    return runRepairTask(agent, 'resume', null).then(
      (outcome) => outcome ?? undefined,
      async (error: unknown) => (await resumeRepair(agent, undefined)) ?? { ok: false, error: replyErrorOf(error) },
    );
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#waiting += 1;
    const turn = this.#tail.then(work).finally(() => {
      this.#waiting -= 1;
      this.finished += 1;
    });
    this.#tail = turn.catch(() => undefined);
    return turn;
  }
}
