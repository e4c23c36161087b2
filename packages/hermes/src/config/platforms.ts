import type { Environment } from '@agent-cpr/proc';
import { isRecord } from '@agent-cpr/protocol';
import { expandReferences, gatewayVariables } from './dotenv.ts';
import { mappingAt, switchOf, textOf, type HermesConfig, type Mapping } from './tree.ts';

/** Any one of a platform's groups of variables switches it on. A name ending in _ENABLED must be true. */
const ENABLING_VARIABLES: Record<string, string[][]> = {
  telegram: [['TELEGRAM_BOT_TOKEN']],
  discord: [['DISCORD_BOT_TOKEN']],
  slack: [['SLACK_BOT_TOKEN']],
  signal: [['SIGNAL_HTTP_URL', 'SIGNAL_ACCOUNT']],
  mattermost: [['MATTERMOST_TOKEN']],
  matrix: [['MATRIX_ACCESS_TOKEN'], ['MATRIX_PASSWORD']],
  whatsapp: [['WHATSAPP_ENABLED']],
  whatsapp_cloud: [['WHATSAPP_CLOUD_PHONE_NUMBER_ID', 'WHATSAPP_CLOUD_ACCESS_TOKEN']],
  homeassistant: [['HASS_TOKEN']],
  email: [['EMAIL_ADDRESS', 'EMAIL_PASSWORD', 'EMAIL_IMAP_HOST', 'EMAIL_SMTP_HOST']],
  sms: [['TWILIO_ACCOUNT_SID']],
  api_server: [['API_SERVER_ENABLED'], ['API_SERVER_KEY']],
  webhook: [['WEBHOOK_ENABLED']],
  msgraph_webhook: [['MSGRAPH_WEBHOOK_ENABLED']],
  dingtalk: [['DINGTALK_CLIENT_ID', 'DINGTALK_CLIENT_SECRET']],
  feishu: [['FEISHU_APP_ID', 'FEISHU_APP_SECRET']],
  wecom: [['WECOM_BOT_ID', 'WECOM_SECRET']],
  wecom_callback: [['WECOM_CALLBACK_CORP_ID', 'WECOM_CALLBACK_CORP_SECRET']],
  weixin: [['WEIXIN_TOKEN'], ['WEIXIN_ACCOUNT_ID']],
  bluebubbles: [['BLUEBUBBLES_SERVER_URL', 'BLUEBUBBLES_PASSWORD']],
  qqbot: [['QQ_APP_ID'], ['QQ_CLIENT_SECRET']],
  yuanbao: [
    ['YUANBAO_APP_ID', 'YUANBAO_APP_SECRET'],
    ['YUANBAO_APP_KEY', 'YUANBAO_APP_SECRET'],
  ],
};

/** For these `enabled: false` beats the variables. For the others it is the other way round. */
const OBEYS_CONFIG = /^(telegram|discord|slack|signal|mattermost|matrix)$/;
const DEFAULT_PORTS = { api_server: 8642, webhook: 8644 };

export interface Platform {
  name: string;
  enabled: boolean;
  /** Its variables are set, so they replace its token, host and port. */
  fromVariables: boolean;
  settings: Mapping;
}

export interface HealthEndpoint {
  url: string;
  port: number;
}

export function platformsOf({ tree, legacyPlatforms = {} }: HermesConfig, variables: Environment): Platform[] {
  const layers = [legacyPlatforms, mappingAt(tree, 'gateway', 'platforms'), mappingAt(tree, 'platforms')];
  const configured = layers.flatMap((layer) => Object.keys(layer).filter((name) => isRecord(layer[name])));
  const isSet = (name: string): boolean =>
    name.endsWith('_ENABLED') ? /^(true|1|yes)$/i.test(variables[name] ?? '') : Boolean(variables[name]);

  return [...new Set([...configured, ...Object.keys(ENABLING_VARIABLES)])].map((name) => {
    const blocks = layers.map((layer) => mappingAt(layer, name));
    const settings = merged([...blocks, { extra: merged(blocks.map((block) => mappingAt(block, 'extra'))) }]);
    const written = mappingAt(tree, name).enabled ?? settings.enabled;
    const groups = Object.hasOwn(ENABLING_VARIABLES, name) ? ENABLING_VARIABLES[name] : undefined;
    const fromVariables = groups?.some((group) => group.every(isSet)) ?? false;
    const isVetoed = name === 'whatsapp' && /^(false|0|no)$/i.test(variables.WHATSAPP_ENABLED ?? '');
    const isForced = fromVariables && (written === undefined || !OBEYS_CONFIG.test(name));
    return { name, enabled: !isVetoed && (isForced || switchOf(written, false)), fromVariables, settings };
  });
}

function merged(layers: Mapping[]): Mapping {
  return Object.fromEntries(layers.flatMap((layer) => Object.entries(layer)));
}

/** The platforms that a gateway started now would load. `env` is its process environment. */
export function enabledPlatforms(config: HermesConfig, env: Environment): string[] {
  return platformsOf(config, gatewayVariables(config, env)).flatMap(({ name, enabled }) => (enabled ? [name] : []));
}

/** Where the gateway answers /health on this host: the API server first, then the webhook listener. */
export function healthEndpoints(config: HermesConfig, env: Environment): HealthEndpoint[] {
  return (['api_server', 'webhook'] as const).flatMap((name) => {
    const address = listenerOf(config, env, name)?.address;
    return address ? [{ url: `${address.origin}/health`, port: address.port }] : [];
  });
}

export interface Listener {
  /** Undefined when it does not listen on loopback. */
  address: { origin: string; port: number } | undefined;
  extra: Mapping;
  /** The API server's key, or the webhooks' shared secret. */
  secret: string;
}

/** One of the gateway's two HTTP servers, if it is switched on. */
export function listenerOf(
  config: HermesConfig,
  env: Environment,
  name: keyof typeof DEFAULT_PORTS,
): Listener | undefined {
  const variables = gatewayVariables(config, env);
  const platform = platformsOf(config, variables).find((each) => each.name === name);
  if (!platform?.enabled) return undefined;
  const extra = mappingAt(platform.settings, 'extra');
  const setting = (key: string, variable: string | undefined): string => {
    const written = expandReferences(textOf(extra[key]), variables);
    if (platform.fromVariables) return variable || written;
    return written || (name === 'api_server' ? (variable ?? '') : '');
  };
  const portText = setting('port', variables[`${name.toUpperCase()}_PORT`]).trim();
  const port = /^\d+$/.test(portText) ? Number(portText) : DEFAULT_PORTS[name];
  const host = loopbackFor(setting('host', name === 'api_server' ? variables.API_SERVER_HOST : undefined));
  return {
    address: host && port > 0 && port < 65_536 ? { origin: `http://${host}:${port}`, port } : undefined,
    extra,
    secret:
      name === 'api_server' ? setting('key', variables.API_SERVER_KEY) : setting('secret', variables.WEBHOOK_SECRET),
  };
}

/** A listener bound to one outside address refuses loopback, and probing it there would call a sound gateway dead. */
function loopbackFor(host: string): string | undefined {
  if (/^(|0\.0\.0\.0|localhost)$/i.test(host)) return '127.0.0.1';
  if (/^::1?$/.test(host)) return '[::1]';
  return /^127(\.\d{1,3}){3}$/.test(host) ? host : undefined;
}

/** For each enabled platform that logs in with one token: the variable that holds it, and whether it has one at all. */
export function platformTokens(
  config: HermesConfig,
  env: Environment,
): { name: string; variable: string; isSet: boolean }[] {
  return platformsOf(config, gatewayVariables(config, env)).flatMap(({ name, enabled, fromVariables, settings }) => {
    const variable = enabled && OBEYS_CONFIG.test(name) ? ENABLING_VARIABLES[name]?.[0]?.[0] : undefined;
    return variable?.endsWith('_TOKEN') ? { name, variable, isSet: fromVariables || Boolean(settings.token) } : [];
  });
}

/** The token that the gateway polls Telegram with, and the Bot API server if it is not Telegram's own. */
export function telegramBot(
  config: HermesConfig,
  env: Environment,
): { token: string; apiUrl: string | undefined } | undefined {
  const variables = gatewayVariables(config, env);
  const settings = platformsOf(config, variables).find(({ name, enabled }) => name === 'telegram' && enabled)?.settings;
  const token = settings && (variables.TELEGRAM_BOT_TOKEN || expandReferences(textOf(settings.token), variables));
  return token ? { token, apiUrl: textOf(mappingAt(settings, 'extra').base_url) || undefined } : undefined;
}
