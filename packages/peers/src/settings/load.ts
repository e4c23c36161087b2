import { dirname } from 'node:path';
import { expandPath, loadSection, type CommandLine, type Config, type Variables } from '@agent-cpr/config';
import { gatewayVariables, loadsA2aPlugin, readHermesConfig } from '@agent-cpr/hermes';
import { MeshError } from '@agent-cpr/protocol';
import { bridgeSchema, DESCRIPTION_CHARS_MAX, type BridgeBlock } from './schema.ts';

const PLUGIN_PORT = 8081;
/** The caller that stands for all who hold A2A_AUTH_TOKEN. */
const SHARED_CALLER = 'a2a';

export interface CommandSettings {
  kind: 'command';
  command: CommandLine;
  stdin: 'text' | 'prompt';
  json: boolean;
  workdir: string;
}

/** The `bridge` block, with the plugin's variables as defaults. Paths are absolute, and durations in milliseconds. */
export interface BridgeSettings extends Omit<BridgeBlock, 'backend'> {
  backend: { kind: 'hermes' } | CommandSettings;
  /** Whether it is A2A_ENABLED that asks for the endpoint, rather than the file. Without `port` there is none. */
  isPortInherited: boolean;
  host: string;
  card_name: string;
  allow_unconfigured_urls: boolean;
  /** Undefined when the gateway is not Hermes. */
  hermesHome: string | undefined;
  /** Those of the config, this block and the Hermes home, for a redactor. */
  secrets: string[];
}

export async function loadBridgeSettings(config: Config, env: Variables = process.env): Promise<BridgeSettings> {
  const hermesHome = config.gateway.kind === 'hermes' ? config.gateway.home : undefined;
  const [given, hermes] = await Promise.all([
    loadSection(config.paths, 'bridge', bridgeSchema, { env, manual: 'docs/bridge.md' }),
    hermesHome === undefined ? undefined : readHermesConfig(hermesHome),
  ]);
  const block = given ?? bridgeSchema.parse({});
  const variables = hermes ? gatewayVariables(hermes, env) : env;
  const plugin = (name: string): string | undefined => variables[`A2A_${name}`]?.trim() || undefined;
  const isOn = (name: string): boolean => /^(1|true|yes)$/i.test(plugin(name) ?? '');
  const path = (typed: string): string => expandPath(typed, dirname(config.paths.configFile), env);

  const { backend } = block;
  const sharedToken = plugin('AUTH_TOKEN');
  const isTokenNamed = Object.values(block.callers).some(({ token }) => token === sharedToken);
  const callers = {
    ...(sharedToken && !isTokenNamed && { [SHARED_CALLER]: { token: sharedToken } }),
    ...block.callers,
  };
  // A bridge starts sooner than a gateway, and would take the port from under the plugin.
  const isPluginLoaded = hermes !== undefined && hermesHome !== undefined && loadsA2aPlugin(hermesHome, hermes);
  const isPortInherited = block.port === undefined && isOn('ENABLED') && !isPluginLoaded;
  return {
    ...block,
    backend: backend?.command
      ? { ...backend, kind: 'command', command: backend.command, workdir: path(backend.workdir ?? '.') }
      : { kind: 'hermes' },
    isPortInherited,
    port: isPortInherited ? pluginPort(plugin('PORT')) : block.port,
    host: block.host ?? plugin('HOST') ?? '127.0.0.1',
    public_url: block.public_url ?? plugin('PUBLIC_URL'),
    card_name: block.card_name ?? plugin('AGENT_NAME') ?? config.name,
    description: block.description ?? plugin('AGENT_DESCRIPTION')?.slice(0, DESCRIPTION_CHARS_MAX),
    allow_unconfigured_urls: block.allow_unconfigured_urls ?? isOn('ALLOW_UNCONFIGURED_URLS'),
    private: block.private.map(path),
    callers,
    hermesHome,
    secrets: [
      ...config.secrets,
      ...(hermes?.secrets ?? []),
      ...[...Object.values(callers), ...Object.values(block.agents)].flatMap(({ token }) => token ?? []),
    ],
  };
}

export function pluginPort(typed: string | undefined): number {
  if (typed === undefined) return PLUGIN_PORT;
  if (/^\d+$/.test(typed) && Number(typed) <= 65_535) return Number(typed);
  throw new MeshError('config', 'A2A_PORT must be a whole number from 0 to 65535.', {
    nextStep: "Correct it in the environment or in the Hermes home's .env, or set bridge.port.",
  });
}
