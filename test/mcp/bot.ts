import { ownProgram } from '@agent-cpr/proc';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import type { Account } from '../support/processes.ts';

/** The SDK's client. Once it has the list, it checks every result against that tool's schema. */
export async function bot(user: Account, url: string, ...flags: string[]) {
  const [command, ...args] = [...ownProgram('cpr'), 'mcp', '--nats', url, ...flags];
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: user.env }));
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  const progress: string[] = [];
  const call = async (name: string, args: object = {}) => {
    const onprogress = ({ message = '' }) => void progress.push(message);
    const { isError, structuredContent } = await client.callTool({ name, arguments: { ...args } }, undefined, {
      onprogress,
    });
    return { isError, ...(structuredContent as object) };
  };
  return { tools, call, progress };
}
