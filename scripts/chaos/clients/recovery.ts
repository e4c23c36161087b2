import { connectWith, type Client } from '@agent-cpr/client';
import { messageOf } from '@agent-cpr/protocol';
import type { Told } from '../evidence.ts';
import { HOSTS, type HostName } from '../schedule.ts';
import { ADDRESSES, PING_WAIT_MS } from '../settings.ts';
import type { Owner, Workload } from './owner.ts';

/** Pings each daemon through each server, and reads what daemons tell of their gateways. */
export function recovery(owner: Owner): Workload {
  const { client, nats, told } = owner;
  const through = new Map<HostName, Client>();
  const ping = async (agent: HostName, server: HostName): Promise<void> => {
    const record: Told['pings'][number] = { agent, server, atMs: Date.now(), isAnswered: false };
    told.pings.push(record);
    await through
      .get(server)
      ?.ping(agent, {}, { timeoutMs: PING_WAIT_MS })
      .then(
        () => (record.isAnswered = true),
        (error: unknown) => (record.error = messageOf(error)),
      );
  };
  const isRunning = async (agent: HostName): Promise<void> => {
    const { gateway, findings } = await client.status(agent);
    if (gateway.state !== 'running') throw new Error(`It is ${gateway.state}. ${JSON.stringify(findings)}`);
  };
  const reads = ['status', 'read-config', 'logs', 'sessions'] as const;
  return {
    async prepare() {
      for (const server of HOSTS) {
        const servers = nats.servers.filter((url) => url.includes(ADDRESSES[server]));
        // Without reconnects it learns of no other server, and logs in anew at the call after a loss.
        const settings = { lazy: true, reconnect: false };
        through.set(server, await connectWith({ name: 'owner', nats: { ...nats, servers } }, settings));
      }
    },
    steps: [
      ...HOSTS.flatMap((agent) => HOSTS.map((server): Workload['steps'][number] => [1000, () => ping(agent, server)])),
      [3000, (round) => client.call(HOSTS[round % HOSTS.length] ?? 'rune', reads[round % reads.length] ?? 'status')],
    ],
    proofs: Object.fromEntries(HOSTS.map((agent) => [`${agent}'s gateway`, () => isRunning(agent)])),
  };
}
