import { connectBus } from '@agent-cpr/bus';
import { pollUntil } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';

const DIAL_TIMEOUT_MS = 5000;
const RELOAD_TIMEOUT_MS = 10_000;

export interface Probe {
  /** Paths of files. Without a key, the probe is a guest. */
  nkey?: string;
  ca?: string;
  timeoutMs?: number;
}

/** What one server said to a login. */
export interface Verdict {
  server: string;
  login: 'accepted' | 'refused' | 'unreachable';
  problem?: string;
}

export async function tryLogin(server: string, { nkey, ca, timeoutMs }: Probe): Promise<Verdict> {
  try {
    const options = { label: 'cpr login check', timeoutMs: timeoutMs ?? DIAL_TIMEOUT_MS };
    await (await connectBus({ servers: [server], nkey, ca }, options)).close();
    return { server, login: 'accepted' };
  } catch (error) {
    if (!(error instanceof MeshError) || error.code === 'config') throw error;
    if (error.code === 'forbidden') return { server, login: 'refused' };
    return { server, login: 'unreachable', problem: error.message };
  }
}

/** Tries each server. One that was just told to reload gets some time to give the `wanted` answer. */
export function tryLogins(
  servers: readonly string[],
  probe: Probe,
  reloaded?: { server: string | undefined; wanted: Verdict['login'] },
): Promise<Verdict[]> {
  return Promise.all(
    servers.map(async (server) => {
      if (server !== reloaded?.server) return tryLogin(server, probe);
      const settled = await pollUntil(
        async () => {
          const verdict = await tryLogin(server, probe);
          return verdict.login === reloaded.wanted && verdict;
        },
        probe.timeoutMs ?? RELOAD_TIMEOUT_MS,
        100,
      );
      return settled ?? tryLogin(server, probe);
    }),
  );
}
