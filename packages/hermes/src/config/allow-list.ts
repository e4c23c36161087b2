import { isPlainPath, isReference, isSecretName, looksRandom } from '@agent-cpr/redact';
import type { Leaf } from './tree.ts';

export const HIDDEN = '[hidden]';

const oneOf = (words: string): string => `(${words.trim().split(/\s+/).join('|')})`;

/** Under any other top-level key nothing is known about a value, whatever it is called. */
const KNOWN_SECTION = new RegExp(
  `^${oneOf(`
    _config_version agent always_log_local approvals auxiliary bedrock browser checkpoints code_execution compression
    computer_use context context_file_max_chars credential_pool_strategies cron curator custom_providers dashboard
    delegation discord display fallback_model fallback_providers file_read_max_chars gateway goals
    group_sessions_per_user hooks hooks_auto_accept human_delay kanban logging lsp matrix mattermost
    max_concurrent_sessions max_live_sessions mcp_discovery_timeout mcp_servers memory model model_catalog network
    onboarding openrouter paste_collapse_\\w+ platform_toolsets platforms plugins prefill_messages_file privacy
    prompt_caching provider provider_routing providers quick_commands reset_triggers secrets security session_reset
    sessions signal skills slack smart_model_routing streaming stt telegram terminal timezone tool_loop_guardrails
    tool_output tools toolsets tts unauthorized_dm_behavior updates voice web whatsapp x_search`)}$`,
);

/** The last word of a key whose text is a choice, a name or a place. */
const SAFE_TEXT_KEY = new RegExp(
  `(^|_)${oneOf(`
    alias backend behavior changes context cwd default deliver device dir dirs disabled display effort enabled enforcement engine
    events exclude fields file files format grouping host image include interface language level markdown mode model
    models name notifications path personality platform platforms policy profile progress provider region skills skin
    strategy theme tier timezone toolsets transport ttl type voice env_passthrough forward_env key_env token_env`)}$`,
);

/** Any word of a key whose number is an amount. */
const SAFE_NUMBER_KEY = new RegExp(
  `(^|_)${oneOf(`
    after backoff budget bytes chars concurrency count cpu days delay depth disk duration enabled exchanges failure
    first freshness gain hour hours interval keep last length limit lines max mb memory min minutes ms pct port progress rate
    ratio retries seconds size snapshots speed temperature tick threshold timeout tokens ttl turns version warning width`)}(_|$)`,
);

/** Inside these a secret may stand under any name. */
const OPAQUE_KEY = /^(env|environment|docker_env|oauth|basic_auth)$|(^|_)(args|body|headers|params|query)$/i;
const URL_KEY = /(^|_)(url|api|endpoint|homeserver|proxy)$/;
const SIMPLE_TEXT = /^[\w./~][\w.:/@+~-]{0,159}$/;

export function isOpaque(path: Leaf['path']): boolean {
  return path.some((key, index) => typeof key === 'string' && !isChosenName(path, index) && OPAQUE_KEY.test(key));
}

/** Whether the key at this place names a server or a provider, so that "env" or "auth" means nothing there. */
function isChosenName(path: Leaf['path'], index: number): boolean {
  return index === 1 && /^(mcp_servers|providers|platforms|quick_commands)$/.test(String(path[0]));
}

export function lastKeyOf(path: Leaf['path']): string {
  return path.findLast((key) => typeof key === 'string') ?? '';
}

/** The value as it may be shown: whole, cut down, or HIDDEN. */
export function shownValue({ path, value }: Leaf): unknown {
  if (value === null || value === '' || typeof value === 'boolean') return value;
  if (typeof value === 'string' && isReference(value.replace(/^Bearer /, ''))) return value;
  const key = lastKeyOf(path);
  if (isOpaque(path) || !KNOWN_SECTION.test(String(path[0]))) return HIDDEN;
  if (path[0] === 'mcp_servers' && key === 'auth' && value === 'oauth') return value;
  if (path.slice(1).some((step, index) => !isChosenName(path, index + 1) && isSecretName(String(step)))) return HIDDEN;
  const isAmount = typeof value === 'number' || (typeof value === 'string' && /^\d{1,9}$/.test(value));
  if (isAmount) return SAFE_NUMBER_KEY.test(key) ? value : HIDDEN;
  if (typeof value !== 'string') return HIDDEN;
  if (URL_KEY.test(key)) return originOf(value) ?? HIDDEN;
  if (!SIMPLE_TEXT.test(value) || looksRandom(value) || /:.*@|(?<!^docker):\/\//.test(value)) return HIDDEN;
  if (key === 'command') return path[0] === 'mcp_servers' && path.length === 3 ? value : HIDDEN;
  if (key === 'path') return isPlainPath(value) && !path.includes('extra') ? value : HIDDEN;
  return SAFE_TEXT_KEY.test(key) || /^(platform_toolsets|credential_pool_strategies)$/.test(String(path[0]))
    ? value
    : HIDDEN;
}

/** Scheme, host and port. */
export function originOf(text: string): string | undefined {
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  // In user:123/abc@host, what parses as host and port is a login.
  if (url.host === '' || (url.pathname + url.search + url.hash).includes('@'))
    return url.host ? `${url.protocol}//${HIDDEN}` : undefined;
  return `${url.protocol}//${url.host}`;
}
