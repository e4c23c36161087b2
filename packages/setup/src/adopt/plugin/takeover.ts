import { dirname, join } from 'node:path';
import {
  A2A_PLUGIN,
  a2aPluginChat,
  chatName,
  findHermes,
  findOwnerChat,
  hasSendCommand,
  homeChannels,
  howToAddRoute,
  loadsA2aPlugin,
  mcpEntries,
  showRouteOf,
  type OwnerChat,
  type Place,
} from '@agent-cpr/hermes';
import { isLoopback } from '@agent-cpr/http';
import { loadBridgeSettings, type BridgeSettings } from '@agent-cpr/peers';
import { foreignEnvironment, ownProgram, withoutVariables } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { needsBridge } from '../../bridge.ts';
import type { Site } from '../mover.ts';
import { apiServerVariables } from './api-server.ts';
import type { Addition } from './detail.ts';
import { withEdit, type Edit } from './edits.ts';
import { bytesAt } from './file-changes.ts';
import { endpointOf, readPluginSettings, type Endpoint, type PluginSettings } from './settings.ts';

const MCP_SERVER = 'agent-cpr';
/** In seconds. A repair can outlast Hermes' default. */
const MCP_TIMEOUT = '900';
const DOTENV_HEADING = '# Added by `cpr adopt`: the bridge reaches the agent through this server.';

/** What is still to be done for the bridge to take the plugin's place. */
export interface Takeover {
  endpoint: Endpoint;
  /** The one that turns the plugin off is last. */
  edits: Edit[];
  actions: string[];
  warnings: string[];
  place: Place;
  bridge: BridgeSettings;
}

const obstacle = (reason: string, nextStep: string): MeshError => new MeshError('config', reason, { nextStep });

/** Changes nothing. It throws for whatever would leave the plugin's callers without answers. */
export async function planTakeover(home: string, site: Site): Promise<Takeover> {
  const plugin = await readPluginSettings(home);
  const { hermes } = plugin;
  if (hermes.problem) throw obstacle(hermes.problem.message, hermes.problem.nextStep);
  const endpoint = endpointOf(plugin);
  const bridge = await loadBridgeSettings(site.config, withoutVariables(process.env, /^A2A_/));
  requireVisibleSettings(plugin);
  requireFreeBridge(bridge, endpoint);
  const { chat, isNew } = await chooseChat(plugin, bridge);
  const place = placeOf(plugin, chat, site);
  requireShowRoute(place, bridge);

  const variables = await apiServerVariables(
    hermes,
    site.homes.filter((other) => other !== home),
  );
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  const own: Addition[] = isNew ? [{ keys: ['bridge', 'hermes', 'chat'], value: chatName(chat) }] : [];
  if (own.length === 0 && !(await needsBridge(site.config))) own.push({ keys: ['bridge', 'backend'], value: 'hermes' });
  const tools = hasOurTools(plugin) ? [] : [mcpServer(home, site)];
  const turnOff = loadsA2aPlugin(home, hermes) ? [{ keys: ['plugins', 'disabled'], item: A2A_PLUGIN }] : [];
  const edits = (
    [
      { file: join(home, '.env'), format: 'dotenv', lines: lines.length > 0 ? [DOTENV_HEADING, ...lines] : [] },
      { file: site.config.paths.configFile, format: 'cpr', additions: own },
      { file: join(home, 'config.yaml'), format: 'hermes', additions: [...tools, ...turnOff] },
    ] satisfies Edit[]
  ).filter((edit) => (edit.lines ?? edit.additions).length > 0);
  // A file that cannot be edited is found before any is.
  for (const edit of edits) withEdit(await bytesAt(edit.file), edit);

  const { name } = site.config;
  const hasToken = Boolean(plugin.variables.A2A_AUTH_TOKEN?.trim());
  const actions = [
    `Turn the plugin off in ${join(home, 'config.yaml')}, and restart the gateway if it runs, once it is idle.`,
    `Have the bridge of ${name} answer on port ${endpoint.port}${hasToken ? ', with the same token' : ''}, in the session of ${chatName(chat)}.`,
    ...(lines.length > 0 ? [`Turn on Hermes' API server, on loopback, in ${join(home, '.env')}.`] : []),
    ...(tools.length > 0
      ? [
          `Give ${name} the MCP tools of agent-cpr. They reach the plugin's remote agents, and the mesh as far as \`allow\` lets them.`,
        ]
      : []),
  ];
  return { endpoint, edits, actions, warnings: warningsFor(plugin, bridge, site), place, bridge };
}

function requireVisibleSettings({ home, hermes, gatewayEnv }: PluginSettings): void {
  const hidden = Object.keys(gatewayEnv).filter(
    (name) => /^(A2A|API_SERVER)_/.test(name) && gatewayEnv[name] && !Object.hasOwn(hermes.dotenv, name),
  );
  if (hidden.length > 0)
    throw obstacle(
      `The gateway has ${hidden.join(', ')} only in its own environment, which the bridge does not see.`,
      `Put the same in ${join(home, '.env')}.`,
    );
}

function requireFreeBridge(bridge: BridgeSettings, { host, port }: Endpoint): void {
  if (bridge.backend.kind !== 'hermes')
    throw obstacle(
      'The bridge answers with a command, and not through Hermes.',
      'Remove bridge.backend from the config.',
    );
  const hasOwnPort = bridge.port !== undefined && !bridge.isPortInherited;
  if ((hasOwnPort && bridge.port !== port) || bridge.host !== host || bridge.only_v1)
    throw obstacle(
      `The bridge has an endpoint of its own, which is not the one that the plugin's callers know (${host}, port ${port}).`,
      'Remove bridge.port, bridge.host and bridge.only_v1 from the config.',
    );
  if (port === 0) throw obstacle('A2A_PORT is 0, so callers know no port.', "Put a port in Hermes' .env.");
  if (Object.keys(bridge.callers).length === 0 && !(isLoopback(host) && bridge.public_url === undefined))
    throw obstacle(
      'The plugin has no token, and without one the bridge serves only loopback.',
      "Put A2A_AUTH_TOKEN in Hermes' .env and give it to your callers, or remove A2A_HOST and A2A_PUBLIC_URL there.",
    );
}

/** The chat of the plugin's route, unless the config names one or that chat has no session. `isNew`: it must be named. */
async function chooseChat(
  { home, hermes }: PluginSettings,
  bridge: BridgeSettings,
): Promise<{ chat: OwnerChat; isNew: boolean }> {
  const find = (named: string | undefined): Promise<OwnerChat> => findOwnerChat(home, homeChannels(hermes, {}), named);
  const routed = bridge.hermes.chat === undefined ? a2aPluginChat(hermes, {}) : undefined;
  const chat = routed === undefined ? undefined : await find(routed).catch(() => undefined);
  if (!chat) return { chat: await find(bridge.hermes.chat), isNew: false };
  const usual = await find(undefined).catch(() => undefined);
  return { chat, isNew: usual?.sessionId !== chat.sessionId };
}

function placeOf({ home, hermes }: PluginSettings, chat: OwnerChat, { config: { gateway } }: Site): Place {
  const env = foreignEnvironment();
  const bin = findHermes(home, gateway.kind === 'hermes' ? gateway.bin : undefined, [env.PATH]);
  return { home, bin, config: hermes, env, chat };
}

function requireShowRoute(place: Place, bridge: BridgeSettings): void {
  const route = showRouteOf(place);
  if (bridge.hermes.show && route.kind === 'none')
    throw obstacle(
      `The bridge could not show exchanges in the owner's chat. ${route.why}`,
      `${howToAddRoute(place.chat)} Or set bridge.hermes.show to false.`,
    );
}

/** Runs Hermes, which takes seconds and writes to its log, so it is no part of the plan. */
export async function requireFitHermes({ place, bridge: { hermes } }: Takeover): Promise<void> {
  const needsSend = hermes.show && showRouteOf(place).kind === 'send';
  if (place.bin === undefined || (hermes.allow_overlap && !needsSend) || (await hasSendCommand(place))) return;
  throw obstacle(
    'This Hermes is too old to report its turns or to send to a chat, so messages would wait. The plugin was left on.',
    'Upgrade Hermes to 0.17 or later, or set bridge.hermes.allow_overlap to true and bridge.hermes.show to false.',
  );
}

function ourServers({ hermes }: PluginSettings): ReturnType<typeof mcpEntries> {
  return mcpEntries(hermes).filter(({ name, settings }) => {
    const words = [settings?.command, settings?.args].flat().join(' ');
    return name === MCP_SERVER || /\bcpr(\.cjs)? (.* )?mcp\b/.test(words);
  });
}

const hasOurTools = (plugin: PluginSettings): boolean => ourServers(plugin).length > 0;

/** Hermes gives a server almost none of its own environment, and its PATH may lack Node. */
function mcpServer(home: string, { config, flags }: Site): Addition {
  const [command, ...script] = ownProgram('cpr');
  const configFlag = flags.config === undefined ? [] : ['--config', config.paths.configFile];
  const places = ['XDG_CONFIG_HOME', 'XDG_STATE_HOME'].flatMap((name) => {
    const folder = process.env[name];
    return folder ? [[name, folder] as const] : [];
  });
  const env = process.env.CPR_HOME ? { CPR_HOME: dirname(config.paths.stateDir) } : Object.fromEntries(places);
  const args = [...script, 'mcp', ...configFlag];
  return {
    keys: ['mcp_servers', MCP_SERVER],
    value: { command, args, env: { HERMES_HOME: home, ...env }, timeout: MCP_TIMEOUT },
  };
}

function warningsFor(plugin: PluginSettings, bridge: BridgeSettings, { hasUnits }: Site): string[] {
  const warnings = [
    'The port is closed while the gateway and the bridge restart, and messages that still wait in the plugin are lost, with an error for their callers.',
  ];
  // The plan is shown before any units are installed.
  if (!hasUnits)
    warnings.push('If systemd does not run the services by then, it stays closed until you restart the bridge.');
  if (ownProgram('cpr').join().includes('${'))
    warnings.push(
      "Hermes takes the ${ in agent-cpr's path for a variable, so the tools will not start. Install it elsewhere.",
    );
  if (!plugin.variables.A2A_AUTH_TOKEN?.trim())
    warnings.push(
      Object.keys(bridge.callers).length > 0
        ? "The plugin's callers send no token, and the bridge will ask them for one of bridge.callers."
        : 'With no A2A_AUTH_TOKEN, the bridge refuses callers that come through a proxy.',
    );
  const servers = ourServers(plugin);
  if (servers.length > 0 && servers.every(({ enabled }) => !enabled))
    warnings.push(
      "Hermes' config has the MCP server of agent-cpr disabled, so the agent will have no tools to call peers.",
    );
  return warnings;
}
