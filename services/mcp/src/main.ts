import { parseArgs } from 'node:util';
import { connectWith } from '@agent-cpr/client';
import { loadConfig, type ConfigFlags } from '@agent-cpr/config';
import { EXIT } from '@agent-cpr/protocol';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { createServer } from './server.ts';
import type { Link } from './tool.ts';

const CLOSE_WAIT_MS = 1000;
const TEXT = { type: 'string' } as const;

/** `cpr mcp` has checked these flags. */
export async function main(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { nats: TEXT, config: TEXT, as: TEXT, 'timeout-ms': TEXT } });
  const { 'timeout-ms': timeout, ...flags } = values;
  let link: Promise<Link> | undefined;
  // A bad config is an error of each call, where the agent can read it, until it is mended.
  const getLink = (): Promise<Link> =>
    (link ??= openLink(flags).catch((error: unknown) => {
      link = undefined;
      throw error;
    }));
  const server = createServer(getLink, timeout === undefined ? undefined : Number(timeout));

  const exit = (): never => process.exit(EXIT.done);
  const leave = (): void => {
    setTimeout(exit, CLOSE_WAIT_MS);
    const closed = link?.then(({ client }) => client.close()) ?? Promise.resolve();
    void closed.catch(() => undefined).then(() => setImmediate(() => process.stdout.write('', exit)));
  };
  process.stdin.once('end', leave).once('error', leave);
  process.stdout.once('error', leave);
  process.once('SIGTERM', leave).once('SIGINT', leave);
  server.server.onclose = leave;
  await server.connect(new StdioServerTransport());
}

/** The login is the agent's own, and `allow` binds it on every route. */
async function openLink(flags: ConfigFlags): Promise<Link> {
  const config = await loadConfig(flags);
  // Only a name that was asked for may bring in another key, such as the operator's.
  const isNamed = flags.as !== undefined || Boolean(process.env.CPR_AS);
  const own = isNamed ? config : { ...config, operator: undefined };
  return { client: await connectWith(own, { lazy: true, fallbackSender: config.name }), config: own };
}
