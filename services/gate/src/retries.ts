import type { Gate } from '@agent-cpr/gates';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Service } from '@agent-cpr/runtime';

const PAUSE_FIRST_MS = 1000;
const PAUSE_MAX_MS = 60_000;

/** Keeps trying the start's check and the queue, with growing pauses. A call under sudo may also fill the queue. */
export class Retries {
  readonly #gate: Gate;
  readonly #service: Service;
  #pauseMs = PAUSE_FIRST_MS;
  #timer: NodeJS.Timeout | undefined;
  #round: Promise<void> | undefined;
  #said = new Set<string>();

  constructor(gate: Gate, service: Service) {
    this.#gate = gate;
    this.#service = service;
    this.soon();
  }

  soon(): void {
    this.#pauseMs = PAUSE_FIRST_MS;
    if (!this.#round) this.#plan();
  }

  async stop(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#round;
  }

  #plan(): void {
    clearTimeout(this.#timer);
    if (this.#service.stopping.aborted) return;
    this.#timer = setTimeout(() => void (this.#round = this.#try()), this.#pauseMs);
    this.#pauseMs = Math.min(2 * this.#pauseMs, PAUSE_MAX_MS);
  }

  async #try(): Promise<void> {
    const { log } = this.#service;
    const problems = new Set<string>();
    try {
      const sent = await this.#gate.retry((problem) => problems.add(messageOf(problem)));
      for (const result of sent) log.info(result, 'Sent what was waiting.');
    } catch (error) {
      if (error instanceof MeshError && error.code === 'config') this.#service.fail(error);
      else problems.add(messageOf(error));
    }
    for (const problem of problems) if (!this.#said.has(problem)) log.warn(problem);
    this.#said = problems;
    this.#round = undefined;
    this.#plan();
  }
}
