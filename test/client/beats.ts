import type { NatsConnection } from '@nats-io/transport-node';

export const beatOf = (agent: string, more: object = {}) => ({
  agent,
  version: '1.2.3',
  host: 'mink',
  boot_id: 'boot',
  pid: 7,
  start_ticks: 1,
  uptime_s: 500,
  at: new Date().toISOString(),
  every_s: 5,
  gateway: { state: 'running', pid: 41, uptime_s: 90 },
  heals: true,
  held_until: null,
  peers: {},
  ...more,
});

/** Answers each roll call with these bodies, by the name in the subject. */
export async function answerRollCalls(connection: NatsConnection, beats: [name: string, body: unknown][]) {
  connection.subscribe('mesh.rollcall', {
    callback: () => {
      for (const [name, body] of beats)
        connection.publish(`mesh.beat.${name}`, typeof body === 'string' ? body : JSON.stringify(body));
    },
  });
  await connection.flush();
}
