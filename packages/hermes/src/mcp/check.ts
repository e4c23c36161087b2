import type { Environment } from '@agent-cpr/proc';
import { MeshError, type McpCheck, type Result } from '@agent-cpr/protocol';
import { secretsInEnvironment } from '@agent-cpr/redact';
import { gatewayVariables } from '../config/dotenv.ts';
import { mcpEntries, type McpEntry } from '../config/mcp-servers.ts';
import type { HermesConfig } from '../config/tree.ts';

const SERVERS_MAX = 80;
const AT_ONCE_MAX = 8;
const WHOLE_CHECK_MS = 72_000;
const CLEAN_UP_MS = 2000;

export interface McpCheckOptions {
  /** The gateway's process environment. */
  env: Environment;
  /** The gateway's working folder. */
  cwd: string;
  /** Hermes' home. */
  home: string;
  server?: string;
}

/** The longest that one of so many servers may take, for all to be done in time. */
export function mcpTimeoutMaxMs(serverCount: number): number {
  return WHOLE_CHECK_MS / Math.ceil(serverCount / AT_ONCE_MAX) - CLEAN_UP_MS;
}

/** Connects to each enabled server as the gateway would, and lists its tools. */
export async function checkMcpServers(config: HermesConfig, options: McpCheckOptions): Promise<Result<'check-mcp'>> {
  if (config.problem) throw new MeshError('failed', config.problem.message, { nextStep: config.problem.nextStep });
  const entries = chosenEntries(mcpEntries(config), options.server);
  const enabled = entries.filter((entry) => entry.enabled);
  const disabled = entries.filter((entry) => !entry.enabled).map(({ name }) => name);
  if (enabled.length === 0) return { servers: [], disabled };
  if (enabled.length > SERVERS_MAX)
    throw new MeshError('limit_reached', `${enabled.length} MCP servers are enabled; one check takes ${SERVERS_MAX}.`, {
      nextStep: 'Check them one at a time, with --server.',
    });

  const { checkServer } = await import('./check-server.ts');
  const context = {
    variables: gatewayVariables(config, options.env),
    cwd: options.cwd,
    home: options.home,
    secrets: [...config.secrets, ...secretsInEnvironment(options.env)],
    timeoutMaxMs: mcpTimeoutMaxMs(enabled.length),
  };
  const servers: McpCheck[] = [];
  const waiting = enabled.entries();
  const work = async (): Promise<void> => {
    for (const [index, entry] of waiting) servers[index] = await checkServer(entry, context);
  };
  await Promise.all(Array.from({ length: AT_ONCE_MAX }, work));
  return { servers, disabled };
}

function chosenEntries(entries: McpEntry[], server: string | undefined): McpEntry[] {
  if (server === undefined) return entries;
  const entry = entries.find(({ name }) => name === server);
  if (!entry)
    throw new MeshError('not_found', `config.yaml has no MCP server "${server}".`, {
      nextStep:
        entries.length > 0
          ? `Name one of these: ${entries.map(({ name }) => name).join(', ')}.`
          : 'It has none at all. Add one under mcp_servers.',
    });
  if (!entry.enabled)
    throw new MeshError('failed', `The MCP server "${server}" is disabled, so it was not checked.`, {
      nextStep: `Set mcp_servers.${server}.enabled to true in config.yaml.`,
    });
  return [entry];
}
