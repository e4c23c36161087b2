import { randomBytes } from 'node:crypto';
import { apiServerSwitch, readHermesConfig, type HermesConfig } from '@agent-cpr/hermes';
import { MeshError } from '@agent-cpr/protocol';
import { LOOPBACK } from '../../mesh/addresses.ts';
import { listenProblem } from '../../mesh/listening.ts';

/** Below the range from which the kernel gives ports to outgoing connections. */
const SPARE_PORTS = { first: 18_642, count: 100 };

/** What Hermes' .env lacks for the bridge to reach the agent. `otherHomes` may have claims on a port. */
export async function apiServerVariables(hermes: HermesConfig, otherHomes: string[]): Promise<Record<string, string>> {
  const { isOn, address, secret, variables } = apiServerSwitch(hermes);
  if (!address)
    throw new MeshError('config', "Hermes' API server, through which the bridge works, has no loopback port.", {
      nextStep: "Put API_SERVER_HOST=127.0.0.1 and a valid API_SERVER_PORT in Hermes' .env.",
    });
  if (isOn && !secret)
    throw new MeshError('config', "Hermes' API server has no key, and a new one would lock out its present clients.", {
      nextStep: "Put API_SERVER_KEY=<KEY> in Hermes' .env, with a key from `openssl rand -hex 32`.",
    });
  const port = isOn ? address.port : await choosePort(address.port, otherHomes);
  return {
    ...variables,
    ...(port !== address.port && { API_SERVER_PORT: String(port) }),
    ...(!secret && { API_SERVER_KEY: randomBytes(32).toString('hex') }),
  };
}

async function choosePort(wanted: number, otherHomes: string[]): Promise<number> {
  const others = (await Promise.all(otherHomes.map(readHermesConfig))).map(apiServerSwitch);
  const claimed = others.map(({ isOn, address }) => isOn && address?.port);
  const spares = Array.from({ length: SPARE_PORTS.count }, (_, index) => SPARE_PORTS.first + index);
  for (const port of [wanted, ...spares])
    if (!claimed.includes(port) && !(await listenProblem(LOOPBACK, port, 'init'))) return port;
  throw new MeshError('config', `Port ${wanted} is taken, so Hermes' API server cannot be turned on.`, {
    nextStep: "Put a free API_SERVER_PORT in Hermes' .env.",
  });
}
