import type { NatsConnection } from '@agent-cpr/bus';
import { pingDeadMan } from '@agent-cpr/deliver';
import { processAgeMs } from '@agent-cpr/proc';
import { messageOf, timerDelay } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { Agent } from '../agent.ts';
import type { Observation } from '../gateway/observer.ts';
import { beatEveryMs, type Condition } from '../presence.ts';
import type { RepairQueue } from '../repairs/queue.ts';
import { heldUntil } from '../state.ts';
import { Alerts } from './alerts.ts';
import { GatewayWatch } from './gateway-watch.ts';
import { Incident } from './incident.ts';
import { PeerWatch } from './peer-watch.ts';
import { ServerWatch } from './server-watch.ts';

const BEAT_TEXT_CHARS_MAX = 500;

/** All that the daemon watches: its gateway, its peers and the server. */
export interface Watchtower {
  /** Watches with the current config until `signal` aborts. */
  start(signal: AbortSignal): Promise<void>;
  /** Called at the rate of the heartbeat. */
  tick(): Promise<void>;
  /** Any process may have set or ended a hold since the last tick. */
  readHold(): Promise<void>;
  /** What the heartbeat says. */
  condition(): Condition;
  attach(connection: NatsConnection): void;
  linkUp(): void;
  linkDown(reason: string, isRefused?: boolean): void;
  echo(): void;
}

export async function openWatchtower(
  agent: Agent,
  repairs: RepairQueue,
  log: Logger,
  onNews: () => void,
  closing: AbortSignal,
): Promise<Watchtower> {
  const alerts = new Alerts(agent, log, closing);
  const incident = await Incident.load(agent, alerts, 'gateway');
  const server = new ServerWatch(agent, await Incident.load(agent, alerts, 'server'));
  const peers = new PeerWatch(agent, alerts, log);
  const latest: { seen?: Observation; heldUntil: string | null } = { heldUntil: null };
  const onCheck = (seen: Observation, hasChanged: boolean): void => {
    latest.seen = seen;
    if (hasChanged) onNews();
  };
  const gateway = new GatewayWatch({ agent, repairs, incident, log, onCheck });
  agent.notices.add(() => alerts.findings());
  const forBeat = (text: string | undefined): string | undefined =>
    text && agent.secrets.redactor.text(text).slice(0, BEAT_TEXT_CHARS_MAX);
  const readHold = async (): Promise<void> => void (latest.heldUntil = await heldUntil(agent.state));

  return {
    async start(signal) {
      await peers.configure();
      gateway.start(signal);
      feedDeadMan(agent, server, log, signal);
    },
    async tick() {
      await readHold();
      await server.tick(beatEveryMs(agent.config));
    },
    readHold,
    condition() {
      const { seen } = latest;
      const process = seen?.live?.process;
      return {
        every_s: beatEveryMs(agent.config) / 1000,
        gateway: seen
          ? {
              state: seen.state,
              pid: process?.pid ?? null,
              uptime_s: process ? Math.floor(processAgeMs(process) / 1000) : null,
              problem: seen.state === 'running' ? undefined : forBeat(seen.findings[0]?.message),
            }
          : null,
        heals: agent.config.watch.heal,
        held_until: latest.heldUntil,
        peers: peers.summary(),
        expects_leader: peers.expectsLeader || undefined,
        unreported: incident.hasTargets ? undefined : forBeat(incident.current?.title),
      };
    },
    attach: (connection) => peers.attach(connection),
    linkUp() {
      server.up();
      peers.linkUp();
    },
    linkDown: (reason, isRefused) => server.down(reason, isRefused),
    echo: () => peers.echo(),
  };
}

/** Pings only while on the mesh, so that the pings stop when the mesh does, even if this host lives. */
function feedDeadMan({ config: { deadMan } }: Agent, server: ServerWatch, log: Logger, signal: AbortSignal): void {
  if (!deadMan) return;
  const FIRST_PING_AFTER_MS = 1000;
  const ping = (): void => {
    if (server.isUp)
      pingDeadMan(deadMan.url).catch((error: unknown) =>
        log.warn(`The dead-man URL was not reached: ${messageOf(error)}`),
      );
  };
  const timers = [setTimeout(ping, FIRST_PING_AFTER_MS), setInterval(ping, timerDelay(deadMan.everyMs))];
  signal.addEventListener('abort', () => timers.forEach(clearTimeout));
}
