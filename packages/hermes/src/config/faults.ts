import type { Environment } from '@agent-cpr/proc';
import { dottedPath, isRecord } from '@agent-cpr/protocol';
import { isSecretName } from '@agent-cpr/redact';
import { lastKeyOf } from './allow-list.ts';
import { gatewayVariables, unsetReferences } from './dotenv.ts';
import { mcpEntries } from './mcp-servers.ts';
import { platformsOf, type Platform } from './platforms.ts';
import { DEPTH_MAX, leavesOf, mappingAt, textOf, type HermesConfig, type Leaf, type Mapping } from './tree.ts';

const FAULTS_MAX = 20;
const TOKEN_IS_CHECKED = /^(telegram|discord|slack|mattermost|matrix|weixin)$/;
/** Shell text and prompts, where ${VAR} is not meant for Hermes. */
const FREE_TEXT = /^(quick_commands|hooks|personalities|platform_hints)$|prompts?$/;

export interface ConfigFault {
  code: 'config_invalid' | 'config_wrong_type' | 'config_unset_variable';
  message: string;
  nextStep: string;
  /** A running gateway should not be stopped, because the next one would crash or be of no use. */
  blocksStart: boolean;
}

/** What would keep a restarted gateway from starting or working, the worst first. `env` is its process environment. */
export function configFaults(config: HermesConfig, env: Environment): ConfigFault[] {
  if (config.problem) return [{ code: 'config_invalid', ...config.problem, blocksStart: true }];
  const variables = gatewayVariables(config, env);
  const platforms = platformsOf(config, variables);
  return [
    ...crashingShapes(config.tree, platforms),
    ...ignoredShapes(config.tree),
    ...unsetVariables(config, platforms, variables),
  ]
    .sort((a, b) => Number(b.blocksStart) - Number(a.blocksStart))
    .slice(0, FAULTS_MAX);
}

function wrongType(place: string, wanted: string, effect: string, blocksStart: boolean): ConfigFault {
  const key = dottedPath(place.split('.', DEPTH_MAX));
  return {
    code: 'config_wrong_type',
    message: `${key} in config.yaml is not ${wanted}, so ${effect}.`,
    nextStep: `Make ${key} ${wanted}, or remove it.`,
    blocksStart,
  };
}

const isGiven = (value: unknown): boolean => value !== undefined && value !== null;

function crashingShapes(tree: Mapping, platforms: Platform[]): ConfigFault[] {
  const faults: ConfigFault[] = [];
  const crashes = (key: string, wanted: string): number =>
    faults.push(wrongType(key, wanted, 'the gateway would crash as it starts', true));

  const reset = mappingAt(tree, 'session_reset');
  for (const key of ['at_hour', 'idle_minutes'])
    if (isGiven(reset[key]) && !['number', 'boolean'].includes(typeof reset[key]))
      crashes(`session_reset.${key}`, 'a number without quotes');
  if (['number', 'boolean'].includes(typeof reset.notify_exclude_platforms))
    crashes('session_reset.notify_exclude_platforms', 'a list');

  for (const { name, enabled, fromVariables, settings } of platforms) {
    const home = mappingAt(settings, 'home_channel');
    if ('home_channel' in settings && !('platform' in home && 'chat_id' in home))
      crashes(`platforms.${name}.home_channel`, 'a mapping with platform and chat_id');
    const usesToken = enabled && !fromVariables && TOKEN_IS_CHECKED.test(name);
    if (usesToken && isGiven(settings.token) && typeof settings.token !== 'string')
      crashes(`platforms.${name}.token`, 'text in quotes');
  }
  return faults;
}

function ignoredShapes(tree: Mapping): ConfigFault[] {
  const ignored = ['platforms', 'mcp_servers']
    .filter((key) => isGiven(tree[key]) && !isRecord(tree[key]))
    .map((key) => wrongType(key, 'a mapping', 'Hermes ignores it', false));
  const extras = Object.entries(mappingAt(tree, 'platforms'))
    .filter(([, block]) => isRecord(block) && 'extra' in block && !isRecord(block.extra))
    .map(([name]) => wrongType(`platforms.${name}.extra`, 'a mapping', 'Hermes drops platform settings', false));
  const gateway = 'gateway' in tree && !isRecord(tree.gateway) && !isRecord(tree.streaming);
  return [
    ...ignored,
    ...extras,
    ...(gateway ? [wrongType('gateway', 'a mapping', 'Hermes drops platform settings', false)] : []),
  ];
}

function unsetVariables(config: HermesConfig, platforms: Platform[], variables: Environment): ConfigFault[] {
  const disabledServers = new Set(mcpEntries(config).flatMap(({ name, enabled }) => (enabled ? [] : [name])));
  const platformAt = (path: Leaf['path']): Platform | undefined => {
    const [section, name] = path[0] === 'gateway' ? path.slice(1) : path;
    return section === 'platforms' ? platforms.find((platform) => platform.name === name) : undefined;
  };
  return leavesOf(config.tree).flatMap(({ path, value }) => {
    const unset = new Set(unsetReferences(textOf(value), variables));
    if (unset.size === 0 || path.some((key) => FREE_TEXT.test(String(key)))) return [];
    const platform = platformAt(path);
    if (platform?.enabled === false || (path[0] === 'mcp_servers' && disabledServers.has(String(path[1])))) return [];
    const key = lastKeyOf(path);
    const isReplaced = platform?.fromVariables === true && key === 'token';
    const blocksStart = path[0] === 'model' || (platform !== undefined && isSecretName(key) && !isReplaced);
    return [...unset].map((name): ConfigFault => ({
      code: 'config_unset_variable',
      message: `${dottedPath(path)} in config.yaml needs \${${name}}, which neither .env nor the gateway's environment sets.`,
      nextStep: name.endsWith('...')
        ? 'Write it as a plain ${NAME}: Hermes knows no defaults there.'
        : `Add ${name} to the .env file beside config.yaml.`,
      blocksStart,
    }));
  });
}
