import { connectWith, type Client } from '@agent-cpr/client';
import type { Config, NatsSettings } from '@agent-cpr/config';
import { DOCTOR, type Facts, type LoginFacts } from '../facts.ts';
import { readGreeting } from './greeting.ts';
import { observe } from './observe.ts';
import { missingRights, strangersRights } from './rights.ts';

const SERVERS_MAX = 20;

export type MeshFacts = Pick<Facts, 'servers' | 'logins' | 'fleet' | 'daemon'>;

export const NO_MESH: MeshFacts = {
  servers: [],
  logins: [],
  fleet: { failure: 'config' },
  daemon: { failure: 'config' },
};

/** `operator` is the login that `cpr` sends with. */
export async function probeMesh(
  config: Config,
  operator: NatsSettings,
  roles: LoginFacts['role'][],
  timeoutMs: number,
): Promise<MeshFacts> {
  const { name, nats } = config;
  const ask = async <Value>(question: (client: Client) => Promise<Value>): Promise<Value> => {
    // The label keeps these calls out of the list of plain callers.
    const client = await connectWith(
      { name: DOCTOR, nats: operator },
      { reconnect: false, connectTimeoutMs: timeoutMs },
    );
    return question(client).finally(() => client.close());
  };
  const askDaemon = async (client: Client): Promise<NonNullable<Facts['daemon']['value']>> => {
    const { version } = await client.ping(name, {}, { timeoutMs });
    const status = await client.status(name, {}, { timeoutMs: timeoutMs * 0.8 }).catch(() => undefined);
    return { version, status };
  };
  const [servers, fleet, daemon] = await Promise.all([
    Promise.all(
      nats.servers.slice(0, SERVERS_MAX).map(async (url) => {
        const [greeting, stranger] = await Promise.all([
          observe(timeoutMs, () => readGreeting(url, timeoutMs)),
          observe(timeoutMs, () => strangersRights(url, name, nats, timeoutMs)),
        ]);
        return { url, greeting, stranger };
      }),
    ),
    observe(timeoutMs, () => ask(async (client) => (await client.fleet()).agents)),
    observe(timeoutMs, () => ask(askDaemon)),
  ]);
  // Afterwards, because listening on the daemon's subjects would hide that it is gone.
  const logins = await Promise.all(
    roles.map(async (role) => ({
      role,
      denied: await observe(timeoutMs, () => missingRights(role, name, role === 'daemon' ? nats : operator, timeoutMs)),
    })),
  );
  return { servers, logins, fleet, daemon };
}
