import { hostname } from 'node:os';
import type { Agent } from '../agent.ts';
import type { Incident } from './incident.ts';

/** Alerts when the NATS server has been out of reach for the grace time. */
export class ServerWatch {
  readonly #agent: Agent;
  readonly #incident: Incident;
  /** Why the link is down, while it is. */
  #reason: string | undefined = 'It has not answered since this daemon started.';
  #isRefused = false;
  #downForMs = 0;

  constructor(agent: Agent, incident: Incident) {
    this.#agent = agent;
    this.#incident = incident;
  }

  get isUp(): boolean {
    return this.#reason === undefined;
  }

  up(): void {
    this.#reason = undefined;
    this.#downForMs = 0;
  }

  down(reason: string, isRefused: boolean = false): void {
    this.#isRefused = isRefused;
    this.#reason = reason;
  }

  /** Time is counted in ticks, so that a suspended host does not wake to a spent grace. */
  async tick(periodMs: number): Promise<void> {
    const { name, nats, watch } = this.#agent.config;
    if (this.#reason === undefined)
      return this.#incident.well(watch.everyMs * watch.failures, () =>
        Promise.resolve({
          title: `${name} reaches the NATS server again`,
          line: 'Its daemon has reconnected by itself.',
        }),
      );
    this.#incident.notWell();
    if ((this.#downForMs += periodMs) <= watch.graceMs) return;
    const isRefused = this.#isRefused;
    await this.#incident.open({
      title: `${name} on ${hostname()} ${isRefused ? 'is refused by' : 'has lost'} the NATS server`,
      forMs: this.#downForMs,
      lines: [
        isRefused ? `${this.#reason} Its key may have been revoked.` : this.#reason,
        `Until it is back on ${nats.servers.join(', ')}, ${name}'s daemon still looks after its gateway, but cannot be reached and cannot see its peers.`,
        'Next: cpr doctor',
      ],
      isCritical: true,
    });
  }
}
