import { subjects, VERSION, type Heartbeat } from '@agent-cpr/protocol';
import { connect } from '@nats-io/transport-node';
import type { Mesh } from './mesh.ts';

const BEAT_EVERY_S = 5;

export const simulatedName = (index: number): string => `simulated-${index}`;

/** Agents with a connection each, which beat at the default rate and answer roll calls. Each watches its neighbour. */
export async function simulateAgents({ lab, url }: Mesh, count: number): Promise<void> {
  const startMs = Date.now();
  for (let index = 0; index < count; index++) {
    const connection = await connect({ servers: url, reconnect: false });
    const agent = simulatedName(index);
    const beat = (): void => {
      const [at, uptime_s] = [new Date().toISOString(), Math.floor((Date.now() - startMs) / 1000)];
      const body: Heartbeat = {
        ...{ agent, version: VERSION, host: `host-${index}`, boot_id: 'boot', pid: 100, start_ticks: 1 },
        ...{ uptime_s, at, every_s: BEAT_EVERY_S, heals: true, held_until: null },
        gateway: { state: 'running', pid: 101, uptime_s },
        peers: { [simulatedName((index + 1) % count)]: { last_seen: at, left: false } },
      };
      connection.publish(subjects.beat(agent), JSON.stringify(body));
    };
    connection.subscribe(subjects.rollCall, { callback: beat });
    await connection.flush();
    const timer = setInterval(beat, BEAT_EVERY_S * 1000);
    lab.onClose(() => {
      clearInterval(timer);
      return connection.close();
    });
  }
}
