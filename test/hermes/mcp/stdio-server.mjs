// An MCP server on stdio. Its first argument says how it behaves.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const [mode, reportFile] = process.argv.slice(2);
const pids = [process.pid];
if (mode === 'stubborn') {
  process.on('SIGTERM', () => {});
  const deaf = ['-c', 'trap "" TERM; exec sleep 600'];
  pids.push(spawn('/bin/sh', deaf).pid, spawn('/bin/sh', deaf, { detached: true, env: {} }).pid);
}
if (reportFile) writeFileSync(reportFile, JSON.stringify({ env: process.env, cwd: process.cwd(), pids }));

const server = new Server({ name: 'test', version: '1' }, { capabilities: mode === 'toolless' ? {} : { tools: {} } });
if (mode !== 'toolless')
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    if (mode === 'complains') throw new Error(`cannot use ${process.env.HANDLE}`);
    const page = Number(params?.cursor ?? 0);
    const tools = ['a', 'b'].map((name) => ({ name: name + page, inputSchema: { type: 'object' } }));
    return { tools, nextCursor: page < 2 || mode === 'endless' ? String(page + 1) : undefined };
  });
console.log('a banner that is not MCP');
await server.connect(new StdioServerTransport());
