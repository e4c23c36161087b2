import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@agent-cpr/proc';
import { expandReferences, gatewayVariables } from './dotenv.ts';
import { mappingAt, textOf, type HermesConfig } from './tree.ts';

/** The name of the hermes-a2a plugin's folder, and its name in Hermes' lists of plugins. */
export const A2A_PLUGIN = 'a2a';

export const a2aPluginFolder = (home: string): string => join(home, 'plugins', A2A_PLUGIN);

/** Whether a gateway started now would load the plugin. It then serves only if A2A_ENABLED is true as well. */
export function loadsA2aPlugin(home: string, { tree }: HermesConfig): boolean {
  const lists = (key: string): boolean => {
    const names = mappingAt(tree, 'plugins')[key];
    return Array.isArray(names) && names.includes(A2A_PLUGIN);
  };
  return lists('enabled') && !lists('disabled') && existsSync(join(a2aPluginFolder(home), '__init__.py'));
}

/** The chat in whose session the plugin's wake-up route answers peers, as PLATFORM:CHAT_ID. */
export function a2aPluginChat(config: HermesConfig, env: Environment): string | undefined {
  const variables = gatewayVariables(config, env);
  for (const place of [['webhook'], ['platforms', 'webhook']]) {
    const source = mappingAt(config.tree, ...place, 'extra', 'routes', 'a2a_trigger', 'source');
    const parts = [source.platform, source.chat_id].map((part) => expandReferences(textOf(part), variables));
    if (parts.every(Boolean)) return parts.join(':');
  }
  return undefined;
}
