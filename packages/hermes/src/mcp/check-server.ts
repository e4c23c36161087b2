import { isRecord, type McpCheck } from '@agent-cpr/protocol';
import { createRedactor, secretsInVariables, type Redactor } from '@agent-cpr/redact';
import { originOf } from '../config/allow-list.ts';
import { expandReferences, unsetReferences } from '../config/dotenv.ts';
import type { McpEntry } from '../config/mcp-servers.ts';
import { secretsInTree } from '../config/secrets.ts';
import { leavesOf, mappingAt, textOf, type Mapping } from '../config/tree.ts';
import { planEndpoint } from './endpoint.ts';
import { McpFailure } from './failure.ts';
import { handshake, type Handshake, type Route } from './handshake.ts';
import { planLaunch, type GatewayContext } from './plan.ts';

const TIMEOUT_DEFAULT_MS = 15_000;
const ERROR_CHARS_MAX = 600;

export interface CheckContext extends GatewayContext {
  secrets: string[];
  timeoutMaxMs: number;
}

export async function checkServer({ name, settings: written }: McpEntry, context: CheckContext): Promise<McpCheck> {
  const settings = mappingAt(expanded(written, context));
  const transport = 'url' in settings ? (settings.transport === 'sse' ? 'sse' : 'http') : 'stdio';
  const wantedMs = Number(settings.connect_timeout) * 1000;
  let route: Route | undefined;
  let result: Handshake;
  try {
    route =
      transport === 'stdio'
        ? { transport, launch: planLaunch(name, settings, context) }
        : { transport, endpoint: await planEndpoint(name, settings, context) };
    result = await handshake(route, Math.min(wantedMs > 0 ? wantedMs : TIMEOUT_DEFAULT_MS, context.timeoutMaxMs));
  } catch (error) {
    if (!(error instanceof McpFailure)) throw error;
    result = { outcome: error, latencyMs: 0, stderr: [] };
  }

  const { outcome, latencyMs, stderr } = result;
  const target = route?.transport === 'stdio' ? route.launch.program : (originOf(textOf(settings.url)) ?? null);
  const redactor = createRedactor([...context.secrets, ...secretsOf(name, settings, route)]);
  const check = {
    name,
    transport,
    latency_ms: latencyMs,
    target: createRedactor(context.secrets).value(target),
  } as const;
  if (typeof outcome === 'number') return { ...check, ok: true, tools: outcome, error: null, failure: null };
  const unset = new Set(leavesOf(written).flatMap(({ value }) => unsetReferences(textOf(value), context.variables)));
  const setFirst = unset.size > 0 ? `Set ${[...unset].join(', ')} in .env: its settings name what is not set. ` : '';
  return {
    ...check,
    ok: false,
    tools: null,
    error: describe(outcome, stderr, redactor),
    failure: outcome.kind,
    next_step: redactor.text(setFirst + outcome.nextStep),
  };
}

function expanded(value: unknown, context: GatewayContext): unknown {
  if (typeof value === 'string') return expandReferences(value, context.variables);
  if (Array.isArray(value)) return value.map((item) => expanded(item, context));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expanded(item, context)]));
}

/** What this server was given and might repeat: its credentials, its command line and the path of its URL. */
function secretsOf(name: string, settings: Mapping, route: Route | undefined): string[] {
  const secrets = secretsInTree({ mcp_servers: { [name]: settings } });
  if (!route) return secrets;
  if (route.transport !== 'stdio')
    return [...secrets, ...secretsInVariables(route.endpoint.headers), route.endpoint.url.pathname];
  return route.launch.args.length > 1 ? [...secrets, route.launch.args.join(' ')] : secrets;
}

function describe({ message }: McpFailure, stderr: string[], redactor: Redactor): string {
  const lines = redactor.lines(stderr).filter((line) => /\w/.test(line) && !/^(\s+at |Node\.js v)/.test(line));
  const telling = lines.findLast((line) => /^\S.*(error|exception)|^(error|fatal)/i.test(line)) ?? lines.at(-1);
  const text = redactor.text(message) + (telling ? ` It printed: ${telling.trim()}` : '');
  const withoutPaths = text.replace(/\s+/g, ' ').replace(/(:\/\/[^\s/?#]*)[^\s"']*/g, '$1');
  return withoutPaths.length > ERROR_CHARS_MAX ? `${withoutPaths.slice(0, ERROR_CHARS_MAX)}…` : withoutPaths;
}
