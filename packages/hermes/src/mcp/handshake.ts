import { setMaxListeners } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { sleep } from '@agent-cpr/proc';
import { messageOf, VERSION } from '@agent-cpr/protocol';
import type { Endpoint } from './endpoint.ts';
import { McpFailure } from './failure.ts';
import { httpTransport } from './http.ts';
import type { Launch } from './plan.ts';
import { ServerProcess } from './stdio.ts';

const PAGES_MAX = 200;
const GOODBYE_MS = 1000;

export type Route = { transport: 'stdio'; launch: Launch } | { transport: 'http' | 'sse'; endpoint: Endpoint };

export interface Handshake {
  /** How many tools it has, or why that is not known. */
  outcome: number | McpFailure;
  latencyMs: number;
  stderr: string[];
}

/** Connects, lists the tools and leaves nothing behind: no process, socket or session. */
export async function handshake(route: Route, timeoutMs: number): Promise<Handshake> {
  const startedMs = performance.now();
  const requests = new AbortController();
  setMaxListeners(0, requests.signal);
  let fail: (failure: McpFailure) => void = () => undefined;
  const failed = new Promise<McpFailure>((resolve) => (fail = resolve));
  const transport =
    route.transport === 'stdio'
      ? new ServerProcess(route.launch, fail)
      : httpTransport(route.transport, route.endpoint, { signal: requests.signal, fail });
  const child = transport instanceof ServerProcess ? transport : undefined;
  const timer = setTimeout(() => fail(tooSlow(timeoutMs, child?.printedNoise ?? false)), timeoutMs);

  const outcome = await Promise.race([failed, countTools(transport, timeoutMs * 2).catch(notMcp)]);
  const result = { outcome, latencyMs: Math.round(performance.now() - startedMs), stderr: child?.stderrLines ?? [] };
  clearTimeout(timer);
  if (transport instanceof StreamableHTTPClientTransport)
    await Promise.race([transport.terminateSession().catch(() => undefined), sleep(GOODBYE_MS, 0, { ref: false })]);
  await transport.close();
  requests.abort();
  return result;
}

async function countTools(transport: Transport, timeout: number): Promise<number> {
  const client = new Client({ name: 'agent-cpr', version: VERSION });
  await client.connect(transport, { timeout });
  if (!client.getServerCapabilities()?.tools) return 0;
  let tools = 0;
  let cursor: string | undefined;
  for (let page = 0; page < PAGES_MAX; page++) {
    // Not listTools(), which also compiles every schema that the server sends.
    const listed = await client.request({ method: 'tools/list', params: { cursor } }, ListToolsResultSchema, {
      timeout,
    });
    tools += listed.tools.length;
    cursor = listed.nextCursor;
    if (!cursor) return tools;
  }
  throw new Error(`its list of tools has over ${PAGES_MAX} pages`);
}

function tooSlow(timeoutMs: number, printedNoise: boolean): McpFailure {
  const seconds = Number((timeoutMs / 1000).toFixed(1));
  return new McpFailure(
    'timeout',
    `It did not answer within ${seconds} s${printedNoise ? ', and printed text that is not MCP' : ''}.`,
    printedNoise
      ? 'Check that its command and args start an MCP server on stdio.'
      : 'If it is only slow to start, raise its connect_timeout. Otherwise read its own log.',
  );
}

function notMcp(error: unknown): McpFailure {
  // A JSON parser quotes a few characters of what it read, too few for the redactor to know.
  const isMalformed = error instanceof SyntaxError || (error instanceof Error && error.name.includes('Zod'));
  const reason = isMalformed ? 'its answer is not a valid MCP message' : messageOf(error);
  if (/unauthori[sz]ed|forbidden|authenticat|invalid (api.key|token|credentials)/i.test(reason))
    return new McpFailure('auth', `It refused the credentials: ${reason}`, 'Check the credentials in its settings.');
  return new McpFailure(
    'protocol',
    `The handshake failed: ${reason}`,
    'Check that its command or url is that of an MCP server, and read its own log.',
  );
}
