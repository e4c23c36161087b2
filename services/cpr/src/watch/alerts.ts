import { hostname } from 'node:os';
import { join } from 'node:path';
import { Outbox, type Delivery } from '@agent-cpr/deliver';
import type { Finding } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import { currentRedactor, type Agent } from '../agent.ts';
import { stateFinding } from '../state.ts';
import type { Stage, Trouble } from './incident.ts';

const DELIVERED_REMEMBERED = 1000;

export interface Alert extends Trouble {
  stage: Stage;
  incident: string;
  /** `gateway`, `server`, `leader` or `peer-NAME`. */
  subject: string;
}

/** Records each alert, and sends it straight to the targets: never through the gateway, and only a peer's through NATS. */
export class Alerts {
  readonly #agent: Agent;
  readonly #log: Logger;
  readonly #outbox: Outbox;
  #delivered: string[] = [];

  constructor(agent: Agent, log: Logger, signal: AbortSignal) {
    this.#agent = agent;
    this.#log = log;
    this.#outbox = new Outbox({
      file: join(agent.state.folder, 'outbox.json'),
      targets: () => agent.config.targets,
      login: () => agent.config,
      onDelivery: (delivery) => void this.#note(delivery),
      onUnreadable: (message) => {
        log.error(message);
        void agent.events.record({ kind: 'alert', outcome: 'gave_up', message });
      },
      signal,
    });
  }

  hasTargetsFor(subject: string): boolean {
    return this.#targetsFor(subject).length > 0;
  }

  async raise({ stage, incident, subject, title, lines, isCritical }: Alert): Promise<void> {
    const { config, events } = this.#agent;
    const redactor = await currentRedactor(this.#agent);
    const text = redactor.lines(lines).join('\n');
    this.#log[stage === 'cleared' ? 'info' : 'warn']({ incident, stage }, title);
    await events.record({ kind: 'incident', outcome: stage, message: `${title}. ${lines[0] ?? ''}` });
    await this.#outbox.send(
      {
        id: `${incident}-${stage}`,
        title: redactor.text(title),
        text,
        severity: stage === 'cleared' ? 'resolved' : isCritical ? 'critical' : 'warning',
        at: new Date().toISOString(),
        fields: { agent: config.name, host: hostname(), incident, stage, subject },
      },
      this.#targetsFor(subject),
    );
  }

  async noteTakeover(title: string): Promise<void> {
    const message = `Took over reporting from another watcher: ${title}.`;
    this.#log.info(message);
    await this.#agent.events.record({ kind: 'incident', outcome: 'taken_over', message });
  }

  /** Whether any target has accepted the first alert of this incident. */
  wasDelivered(incident: string): boolean {
    return this.#delivered.includes(`${incident}-opened`);
  }

  findings(): Finding[] {
    const undelivered = this.#outbox.failures().map(({ target, reason }): Finding => ({
      code: 'alert_undelivered',
      severity: 'warning',
      message: `An alert has not reached ${target}: ${reason}`,
      next_step: `Check targets.${target} in the config.`,
    }));
    const { problem } = this.#outbox;
    return problem ? [...undelivered, stateFinding(this.#agent.state, problem)] : undelivered;
  }

  /** An agent in trouble cannot read of it. Nor can any while the server or the leader is away, and afterwards it is old news. */
  #targetsFor(subject: string): string[] {
    const { name, alerts, targets } = this.#agent.config;
    return alerts.filter((each) => {
      const target = targets[each];
      if (target?.kind !== 'peer') return true;
      const isOwnTrouble = subject === 'gateway' ? target.agent === name : subject === `peer-${target.agent}`;
      return !isOwnTrouble && subject !== 'server' && subject !== 'leader';
    });
  }

  async #note({ notice, target, outcome, reason = '' }: Delivery): Promise<void> {
    if (outcome === 'delivered') this.#delivered = [...this.#delivered, notice.id].slice(-DELIVERED_REMEMBERED);
    const message = `"${notice.title}" ${outcome === 'delivered' ? `reached ${target}.` : `did not reach ${target}: ${reason}`}`;
    this.#log[outcome === 'delivered' ? 'info' : 'warn']({ target, outcome }, message);
    if (outcome !== 'retrying') await this.#agent.events.record({ kind: 'alert', outcome, message });
  }
}
