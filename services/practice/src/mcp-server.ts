import { VERSION } from '@agent-cpr/protocol';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

/** A real MCP server with one tool, so that check-mcp has something to find. */
export async function serveMcp(): Promise<void> {
  const server = new McpServer({ name: 'practice-clock', version: VERSION });
  server.registerTool('now', { description: 'The time, in UTC.' }, () => ({
    content: [{ type: 'text', text: new Date().toISOString() }],
  }));
  await server.connect(new StdioServerTransport());
}
