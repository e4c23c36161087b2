import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { meshFiles, SERVER_UNIT } from '@agent-cpr/config';
import { isDiskFull } from '@agent-cpr/files';
import { findServer, serviceAround, sleep, stopProcess } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import type { Host } from '../core.ts';
import { examine, ownServerOf, SYMPTOMS, type Symptom } from './examine.ts';

/** A round is half a lease, 5 s by default. A server that is well gets a look in every sixth. */
const ROUNDS_BETWEEN_LOOKS = 6;
const LOOKS_TO_CONFIRM = 3;
const DOUBLINGS_MAX = 6;
const STOP_GRACE_MS = 5000;

/**
 * Looks after the NATS server of this host. Once a write has met a full disk, nats-server stores nothing more until it
 * is restarted, and 2.9 may deadlock. A cluster hides that until it has befallen a second server.
 */
export class ServerKeeper {
  /** The store's folder, while its disk is full. */
  fullFolder: string | undefined;
  readonly #host: Host;
  readonly #stopping: AbortSignal;
  #badLooks = 0;
  /** Since it was last well. Each doubles the wait for the next. */
  #restarts = 0;
  readonly #told = new Set<string>();

  constructor(host: Host, stopping: AbortSignal) {
    this.#host = host;
    this.#stopping = stopping;
  }

  async run(): Promise<void> {
    for (let round = 0; !this.#stopping.aborted; round++) {
      await sleep(this.#host.config().orchestrator.lease / 2, undefined, { ref: false });
      const isWorried = this.#badLooks > 0 || this.#told.size > 0;
      const { storeFolder } = meshFiles(this.#host.config());
      this.fullFolder = (await isDiskFull(storeFolder)) ? storeFolder : undefined;
      if (this.fullFolder)
        this.#tell('critical', 'has a full disk', `Jobs and messages wait. Next: make room for ${storeFolder}.`);
      else if (isWorried || round % ROUNDS_BETWEEN_LOOKS === 0)
        await this.#look().catch((error: unknown) =>
          this.#host.log.warn(`Could not check the server: ${messageOf(error)}`),
        );
    }
  }

  async #look(): Promise<void> {
    const config = this.#host.config();
    const server = await ownServerOf(config);
    const state = server ? await examine(config, server) : 'unknown';
    if (this.#stopping.aborted) return;
    if (state === 'well' || state === 'unknown') this.#badLooks = 0;
    else if (++this.#badLooks >= LOOKS_TO_CONFIRM * 2 ** Math.min(this.#restarts, DOUBLINGS_MAX))
      await this.#treat(state);
    if (state !== 'well' || this.#told.size === 0) return;
    this.#tell('resolved', 'works again', 'It answers, and takes part in the store.');
    this.#told.clear();
    this.#restarts = 0;
  }

  async #treat(symptom: Symptom): Promise<void> {
    const config = this.#host.config();
    const server = await findServer(meshFiles(config).serverConfig);
    const what = `It ${SYMPTOMS[symptom]}. A disk that was full does that.`;
    const mayRestart =
      server && (config.orchestrator.restart_server ?? (await serviceAround(server.pid))?.name === SERVER_UNIT);
    if (!mayRestart) {
      this.#tell('critical', 'needs a restart', `${what} Next: restart nats-server, or \`cpr up\`.`);
      return;
    }
    this.#badLooks = 0;
    this.#restarts++;
    this.#tell('warning', 'is being restarted', what);
    await stopProcess(server, STOP_GRACE_MS);
  }

  #tell(severity: 'critical' | 'warning' | 'resolved', news: string, text: string): void {
    if (this.#told.has(news)) return;
    this.#told.add(news);
    this.#host.raise({ id: randomUUID(), title: `The NATS server on ${hostname()} ${news}`, text, severity });
  }
}
