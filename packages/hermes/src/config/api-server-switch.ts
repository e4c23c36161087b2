import { listenerOf, type Listener } from './platforms.ts';
import type { HermesConfig } from './tree.ts';

/** The API server as it is if it is on, and otherwise as it would be once switched on, on loopback. */
export function apiServerSwitch(config: HermesConfig): Listener & { isOn: boolean; variables: Record<string, string> } {
  const running = listenerOf(config, {}, 'api_server');
  if (running) return { ...running, isOn: true, variables: {} };
  const variables = { API_SERVER_ENABLED: 'true', API_SERVER_HOST: '127.0.0.1' };
  const listener = listenerOf({ ...config, dotenv: { ...config.dotenv, ...variables } }, {}, 'api_server');
  return { address: undefined, extra: {}, secret: '', ...listener, isOn: false, variables };
}
