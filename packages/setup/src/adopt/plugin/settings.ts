import {
  gatewayVariables,
  loadsA2aPlugin,
  readGatewayRecords,
  readHermesConfig,
  type HermesConfig,
} from '@agent-cpr/hermes';
import { pluginPort } from '@agent-cpr/peers';
import { environmentOf, readProcess, type Environment } from '@agent-cpr/proc';
import { hostAndPort } from '../../mesh/addresses.ts';

export interface Endpoint {
  host: string;
  port: number;
  /** Where this host reaches it. */
  origin: string;
}

/** The plugin of one Hermes home, as that home's gateway sees it. */
export interface PluginSettings {
  home: string;
  hermes: HermesConfig;
  /** What the running gateway was started with. Empty when none runs. */
  gatewayEnv: Environment;
  variables: Environment;
  isOn: boolean;
}

export async function readPluginSettings(home: string): Promise<PluginSettings> {
  const [hermes, gatewayEnv] = await Promise.all([readHermesConfig(home), gatewayEnvironment(home)]);
  const variables = gatewayVariables(hermes, gatewayEnv);
  const isOn = loadsA2aPlugin(home, hermes) && /^(1|true|yes)$/i.test(variables.A2A_ENABLED ?? '');
  return { home, hermes, gatewayEnv, variables, isOn };
}

async function gatewayEnvironment(home: string): Promise<Environment> {
  const { pid, state } = await readGatewayRecords(home);
  const claim = pid ?? state?.claim;
  const isLive = claim?.startTicks !== undefined && readProcess(claim.pid)?.startTicks === claim.startTicks;
  return (isLive ? await environmentOf(claim.pid) : undefined) ?? {};
}

export function endpointOf({ variables }: PluginSettings): Endpoint {
  const host = variables.A2A_HOST?.trim() || '127.0.0.1';
  const port = pluginPort(variables.A2A_PORT?.trim() || undefined);
  const reached = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return { host, port, origin: `http://${hostAndPort(reached, port)}` };
}
