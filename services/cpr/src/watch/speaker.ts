import type { Stance } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import type { Alerts } from './alerts.ts';
import { shouldSpeak } from './election.ts';
import type { AllClear, Incident, Trouble } from './incident.ts';

export const MISSED_MESSAGES_MAX = 3;
const RIVALS_MAX = 200;

export interface StanceLink {
  announce(stance: Stance['stance']): void;
}

/** An incident that several daemons may see, and that only one of them is to report. */
export class Speaker {
  readonly #agent: Agent;
  readonly #alerts: Alerts;
  readonly #incident: Incident;
  readonly #rivals = new Map<string, { stance: Stance['stance']; leftMs: number }>();
  #offeredAtMs: number | undefined;
  #wasAlerted: boolean;

  constructor(agent: Agent, alerts: Alerts, incident: Incident) {
    this.#agent = agent;
    this.#alerts = alerts;
    this.#incident = incident;
    // Its alert was sent, or waits in the outbox, from before this daemon's restart.
    this.#wasAlerted = incident.current !== undefined;
  }

  /** Whether the last word was `report`. */
  get isReporting(): boolean {
    return this.#offeredAtMs !== undefined;
  }

  get isQuiet(): boolean {
    return !this.#incident.current && !this.isReporting;
  }

  hearRival(watcher: string, { stance, every_s: everyS }: Stance, link: StanceLink): void {
    if (this.#rivals.size < RIVALS_MAX || this.#rivals.has(watcher))
      this.#rivals.set(watcher, { stance, leftMs: MISSED_MESSAGES_MAX * everyS * 1000 + 1000 });
    if (stance === 'alerted') this.#wasAlerted = true;
    if (stance === 'offers' && this.#incident.current) this.#announce(link);
  }

  /** Forgets the rivals that have gone silent. */
  age(elapsedMs: number): void {
    for (const [watcher, rival] of this.#rivals) if ((rival.leftMs -= elapsedMs) < 0) this.#rivals.delete(watcher);
  }

  async report(trouble: Trouble, link: StanceLink): Promise<void> {
    this.#offeredAtMs ??= performance.now();
    const self = {
      name: this.#agent.config.name,
      isSpeaker: this.#incident.current !== undefined,
      offeredForMs: performance.now() - this.#offeredAtMs,
    };
    const rivals = [...this.#rivals].map(([name, { stance }]) => ({ name, stance }));
    // One with nowhere to send an alert keeps its own record, and leaves the speaking to others.
    if (!this.#incident.hasTargets) return this.#incident.open(trouble);
    await (shouldSpeak(self, rivals)
      ? this.#incident.open(trouble, { quietly: this.#wasAlerted })
      : this.#incident.drop());
    this.#announce(link);
  }

  /** No trouble is seen now. Without a `recovery`, nothing good is seen either, and an incident stays open. */
  async rest(link: StanceLink, recovery: (() => AllClear) | undefined): Promise<void> {
    this.#offeredAtMs = undefined;
    if (this.#incident.current) {
      this.#announce(link);
      const { everyMs, failures } = this.#agent.config.watch;
      if (recovery) await this.#incident.well(everyMs * failures, () => Promise.resolve(recovery()));
    }
    if (!this.#incident.current && this.#rivals.size === 0) this.#wasAlerted = false;
  }

  #announce(link: StanceLink): void {
    const incident = this.#incident.current;
    if (!this.#incident.hasTargets) return;
    link.announce(
      !incident ? 'offers' : this.#wasAlerted || this.#alerts.wasDelivered(incident.id) ? 'alerted' : 'alerting',
    );
  }
}
