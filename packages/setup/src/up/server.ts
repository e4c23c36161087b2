import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { foreignEnvironment, listensOn } from '@agent-cpr/proc';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
import { ensureNatsServer } from '../nats-server.ts';
import type { Child } from './children.ts';
import type { Stage } from './stage.ts';

const LOOPBACK = '127.0.0.1';
const DEFAULT_PORT = 4222;

/** The server that `cpr up` runs: on the port given, else where the config expects one on this host. */
export function localServerUrl(port: number | undefined, configured: readonly string[]): string {
  const expected = configured
    .map((url) => new URL(url))
    .find(({ hostname }) => [LOOPBACK, 'localhost'].includes(hostname));
  return `nats://${LOOPBACK}:${port ?? expected?.port ?? DEFAULT_PORT}`;
}

export async function startServer(stage: Stage): Promise<Child[]> {
  const port = Number(new URL(stage.servers[0] ?? '').port);
  await requireFreePort(port);
  const program = await ensureNatsServer(stage.config.paths.cacheDir, stage);
  const server = await stage.children.start({
    label: 'the NATS server',
    command: [program, '--addr', LOOPBACK, '--port', String(port)],
    env: foreignEnvironment(),
    logFile: join(stage.folder, 'nats-server.log'),
  });
  await stage.children.awaitReady(server, async () =>
    (await listensOn(server.pid, port)) ? undefined : `it does not listen on port ${port}`,
  );
  return [server];
}

async function requireFreePort(port: number): Promise<void> {
  const probe = createServer();
  try {
    await once(probe.listen(port, LOOPBACK), 'listening');
    probe.close();
  } catch (error) {
    const code = systemCodeOf(error);
    const another = `Choose another with \`cpr up --port ${port >= 1024 && port < 65_535 ? port + 1 : 4223}\`.`;
    if (code !== 'EADDRINUSE')
      throw new MeshError('failed', `Cannot listen on port ${port} (${code ?? 'unknown error'}).`, {
        nextStep: another,
      });
    const suspect = port === DEFAULT_PORT ? " Debian's nats-server package starts a service there." : '';
    throw new MeshError('failed', `Port ${port} on ${LOOPBACK} is taken.${suspect}`, {
      nextStep: `${another} If a NATS server has it, use that one with \`cpr up --only cpr --port ${port}\`.`,
    });
  }
}
