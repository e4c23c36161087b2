import { join } from 'node:path';
import { checkMcpServers, readHermesConfig } from '@agent-cpr/hermes';
import { commands } from '@agent-cpr/protocol';
import { stringify } from 'yaml';
import { scratch, write } from '../../support/scratch.ts';

export async function check(
  servers: object,
  { home = scratch(), env = {}, server = undefined as string | undefined } = {},
) {
  write(join(home, 'config.yaml'), stringify({ mcp_servers: servers }));
  const options = { env: { PATH: '/usr/bin:/bin', HOME: home, ...env }, cwd: home, home, server };
  return commands['check-mcp'].result.parse(await checkMcpServers(await readHermesConfig(home), options));
}

export const checkOne = async (settings: unknown, options?: Parameters<typeof check>[1]) =>
  (await check({ one: settings }, options)).servers[0];
