import type { Fleet, FleetAgent } from '@agent-cpr/client';
import type { MeshEvent } from '@agent-cpr/protocol';
import { Counter, Histogram, type Registry } from 'prom-client';
import { gaugesOf, secondsOf, type Sample } from './gauges.ts';
import { LabelValues } from './labels.ts';

const RECOVERY_BUCKETS_SECONDS = [5, 15, 30, 60, 120, 300, 900, 3600];
const RESTART_KINDS = ['healing', 'request'].flatMap((cause) =>
  ['ok', 'failed'].map((outcome) => ({ cause, outcome })),
);

/** The agents as they stand, and their restarts and recoveries since this service started. */
export class FleetMetrics {
  readonly agents: LabelValues = new LabelValues('agent');
  readonly #restarts: Counter;
  readonly #recovery: Histogram;
  readonly #downSinceMs = new Map<string, number>();
  #rows: FleetAgent[] = [];

  constructor(registry: Registry, isCurrent: () => boolean) {
    const gauge = gaugesOf(registry, () => (isCurrent() ? this.#rows : undefined));
    const perAgent = (name: string, help: string, value: (agent: FleetAgent) => Sample[1]): void =>
      gauge(name, help, ['agent'], (rows) => rows.map((row) => [{ agent: row.agent }, value(row)]));
    perAgent(
      'daemon_up',
      "Whether the agent's daemon is heard.",
      ({ state }) => state !== 'silent' && state !== 'left',
    );
    perAgent(
      'gateway_up',
      'Whether the gateway was seen running.',
      ({ gateway }) => gateway && gateway.state === 'running',
    );
    perAgent('agent_held', 'Whether healing is on hold.', ({ held_until }) => held_until !== null);
    perAgent('heartbeat_age_seconds', "Time since the agent's daemon was last heard.", ({ last_seen }) =>
      Math.max(0, Date.now() / 1000 - (secondsOf(last_seen) ?? NaN)),
    );
    this.#restarts = new Counter({
      name: 'cpr_gateway_restarts_total',
      help: 'Restarts of a gateway that were tried.',
      labelNames: ['agent', 'cause', 'outcome'],
      registers: [registry],
    });
    this.#recovery = new Histogram({
      name: 'cpr_gateway_recovery_seconds',
      help: 'Time from when a gateway was seen not running until it was seen running again.',
      buckets: RECOVERY_BUCKETS_SECONDS,
      registers: [registry],
    });
  }

  setFleet({ agents }: Pick<Fleet, 'agents'>): void {
    const { added, removed } = this.agents.update(agents.map(({ agent }) => agent));
    // From 0, so that increase() sees the first one.
    for (const agent of added) for (const kind of RESTART_KINDS) this.#restarts.inc({ agent, ...kind }, 0);
    for (const agent of removed) {
      for (const kind of RESTART_KINDS) this.#restarts.remove({ agent, ...kind });
      this.#downSinceMs.delete(agent);
    }
    this.#rows = agents.filter(({ agent }) => this.agents.has(agent));
  }

  count({ source: agent, kind, command, sender, outcome, at }: MeshEvent): void {
    if (!this.agents.has(agent)) return;
    if (command === 'restart-gateway' && (outcome === 'ok' || outcome === 'failed'))
      this.#restarts.inc({ agent, cause: sender?.endsWith('(healing)') ? 'healing' : 'request', outcome });
    if (kind !== 'state') return;
    const sinceMs = this.#downSinceMs.get(agent);
    if (outcome !== 'running') this.#downSinceMs.set(agent, sinceMs ?? Date.parse(at));
    else if (sinceMs !== undefined) {
      this.#downSinceMs.delete(agent);
      this.#recovery.observe(Math.max(0, Date.parse(at) - sinceMs) / 1000);
    }
  }
}
