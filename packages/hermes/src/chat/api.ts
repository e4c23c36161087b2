import { listensOn, type Environment } from '@agent-cpr/proc';
import { MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { listenerOf } from '../config/platforms.ts';
import type { HermesConfig } from '../config/tree.ts';
import { readGatewayRecords, type GatewayRecords } from '../gateway/records.ts';
import { askJson } from './http.ts';

const PROBE_WAIT_MS = 10_000;
const HEALTH = '/health/detailed';

export interface ApiServer {
  origin: string;
  headers: { authorization: string };
}

export function apiServerOf(config: HermesConfig, env: Environment): ApiServer {
  if (config.problem) throw new MeshError('config', config.problem.message, { nextStep: config.problem.nextStep });
  const listener = listenerOf(config, env, 'api_server');
  if (!listener?.secret)
    throw new MeshError('config', `Hermes' API server ${listener ? 'has no key' : 'is off'}.`, {
      nextStep:
        "Put API_SERVER_ENABLED=true and API_SERVER_KEY=<KEY> in Hermes' .env, with a key from `openssl rand -hex 32`, and restart the gateway.",
    });
  if (!listener.address)
    throw new MeshError('config', "Hermes' API server does not listen on a loopback port.", {
      nextStep: "Put API_SERVER_HOST=127.0.0.1 and a valid API_SERVER_PORT in Hermes' .env, and restart the gateway.",
    });
  return { origin: listener.address.origin, headers: { authorization: `Bearer ${listener.secret}` } };
}

/** Whether any chat has a turn in progress. Older gateways do not say. */
export type Activity = 'busy' | 'idle' | 'unknown';

/** Throws unless this home's own gateway is running there. */
export async function observeGateway(home: string, api: ApiServer): Promise<Activity> {
  const { pid, state } = await readGatewayRecords(home);
  const body = await askHealth(api, { pid, state });
  // Two profiles may be set to one port, and the other's gateway would make up a session with this id.
  if (body.pid === undefined || ![pid?.pid, state?.claim?.pid].includes(Number(body.pid)))
    throw new MeshError('config', `What answers at ${api.origin} is not the gateway of ${home}.`, {
      nextStep: "Put a free API_SERVER_PORT in that home's .env, and restart its gateway.",
    });
  if (body.gateway_state !== 'running' && body.gateway_state !== 'degraded')
    throw new MeshError('busy', 'The gateway is starting or stopping.', { nextStep: 'Messages wait until it runs.' });
  if (Number(body.active_agents) > 0) return 'busy';
  return body.gateway_busy === undefined ? 'unknown' : 'idle';
}

/**
 * From 0.18 on, Hermes wants the key for this, and logs each request that lacks it. The key goes only to a port that
 * the home's gateway holds or, where its process cannot be seen, to one that asks for it while the gateway says it serves.
 */
async function askHealth(
  api: ApiServer,
  { pid, state }: Pick<GatewayRecords, 'pid' | 'state'>,
): Promise<Record<string, unknown>> {
  const claim = pid ?? state?.claim;
  if (!claim || !(await listensOn(claim.pid, Number(new URL(api.origin).port)))) {
    const { status, body } = await probe(api, HEALTH);
    if (status !== 401 || state?.platforms.api_server?.state !== 'connected') return body;
  }
  const { status, body } = await probe(api, HEALTH, api.headers);
  if (status === 401) throw keyRefused(status);
  return body;
}

export async function checkKey(api: ApiServer): Promise<void> {
  const { status } = await probe(api, '/v1/models', api.headers);
  if (status !== 200) throw keyRefused(status);
}

function keyRefused(status: number): MeshError {
  return new MeshError('config', `Hermes' API server refuses the key in Hermes' settings (HTTP ${status}).`, {
    nextStep: 'Restart the gateway, so that it reads the key again.',
  });
}

async function probe({ origin }: ApiServer, path: string, headers?: ApiServer['headers']): ReturnType<typeof askJson> {
  try {
    return await askJson(origin + path, { headers, signal: AbortSignal.timeout(PROBE_WAIT_MS) });
  } catch (cause) {
    throw new MeshError(
      'failed',
      `Hermes' API server does not answer at ${origin} (${systemCodeOf(cause) ?? messageOf(cause)}).`,
      {
        nextStep: 'Start the gateway, or restart it if its API server was turned on since.',
        cause,
      },
    );
  }
}
