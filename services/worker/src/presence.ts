import { availableAgents } from '@agent-cpr/agents';
import { announce } from '@agent-cpr/bus';
import { haltReason, jobSubjects, LOCAL_HALT_ID, WORKER_BEAT_EVERY_MS, type WorkerBeat } from '@agent-cpr/calls';
import { isDiskFull } from '@agent-cpr/files';
import { VERSION } from '@agent-cpr/protocol';
import { LOCAL_HALT_REASON } from '@agent-cpr/runtime';
import type { Dispatcher } from './dispatcher.ts';
import { hermesOf } from './homes.ts';
import { basicEnvironment } from './run/environment.ts';
import { ownUser } from './run/place.ts';
import { workerFolder, type Worker } from './worker.ts';

const TARGETS_MAX = 200;
const AGENTS_FRESH_FOR_MS = 10_000;

/** The worker's heartbeats, and its obedience: it asks what must stop, and watches for a halt of this host. */
export class Presence {
  readonly #worker: Worker;
  readonly #dispatcher: Dispatcher;
  readonly #timer: NodeJS.Timeout;
  #haltId: string | undefined;
  #isHaltedLocally = false;
  #isDiskFull = false;
  #agents = { names: [] as string[], atMs: -Infinity };
  #isAsking = false;
  #mustAsk = false;
  #hasLeft = false;

  constructor(worker: Worker, dispatcher: Dispatcher) {
    this.#worker = worker;
    this.#dispatcher = dispatcher;
    this.#timer = setInterval(() => this.#round(), WORKER_BEAT_EVERY_MS);
    void this.#lookAtDisk();
    worker.localHalt.watch((isOn) => this.#obeyLocalHalt(isOn));
  }

  beat(): void {
    const { service, mesh, journal, localHalt } = this.#worker;
    const { config } = service;
    if (!mesh.connection) return;
    if (performance.now() - this.#agents.atMs > AGENTS_FRESH_FOR_MS)
      this.#agents = {
        names: availableAgents(basicEnvironment(ownUser()), hermesOf(config, undefined)),
        atMs: performance.now(),
      };
    const beat: WorkerBeat = {
      version: VERSION,
      concurrency: config.worker.concurrency,
      tokens: [...journal.memory.open.keys()],
      running: this.#dispatcher.running,
      agents: this.#agents.names,
      targets: Object.keys(config.targets).slice(0, TARGETS_MAX),
      halt: localHalt.isOn ? LOCAL_HALT_ID : this.#haltId,
      is_disk_full: this.#isDiskFull || undefined,
      leaving: this.#hasLeft || undefined,
    };
    announce(mesh.connection, jobSubjects.worker(config.name), beat);
  }

  /** Hints that come during one check-in share the next. */
  checkIn(): void {
    this.#mustAsk = true;
    if (this.#isAsking) return;
    this.#isAsking = true;
    this.#mustAsk = false;
    void this.#ask().then((isAnswered) => {
      this.#isAsking = false;
      if (isAnswered && this.#mustAsk) this.checkIn();
      this.#mustAsk ||= !isAnswered;
    });
  }

  leave(): void {
    clearInterval(this.#timer);
    this.#worker.localHalt.unwatch();
    this.#hasLeft = true;
    this.beat();
  }

  #round(): void {
    this.beat();
    void this.#lookAtDisk();
    if (this.#mustAsk || this.#haltId !== undefined || this.#dispatcher.active.size > 0) this.checkIn();
  }

  async #lookAtDisk(): Promise<void> {
    const isFull = await isDiskFull(workerFolder(this.#worker.service.config));
    if (isFull === this.#isDiskFull) return;
    this.#isDiskFull = isFull;
    this.beat();
  }

  async #ask(): Promise<boolean> {
    const claims = [...this.#dispatcher.active];
    const answer = await this.#worker.mesh.ask('check-in', { runs: claims.map(({ job, token }) => ({ job, token })) });
    if (!answer) return false;
    const reasons = new Map(answer.stop.map(({ token, reason }) => [token, reason]));
    // Only those that were asked about: a later claim may follow the end of this halt.
    for (const { token, stop } of claims) {
      const reason = reasons.get(token) ?? (answer.halt && haltReason(answer.halt));
      if (reason) stop.abort(reason);
    }
    this.#haltId = answer.halt?.id;
    this.beat();
    return true;
  }

  #obeyLocalHalt(isOn: boolean): void {
    if (isOn) this.#dispatcher.stopAll(LOCAL_HALT_REASON);
    if (isOn === this.#isHaltedLocally) return;
    this.#isHaltedLocally = isOn;
    this.#worker.service.log.warn(isOn ? LOCAL_HALT_REASON : 'The halt of this host has ended.');
    this.beat();
    this.#dispatcher.pump();
  }
}
