import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { foreignEnvironment, listensOn } from '@agent-cpr/proc';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
import { DEFAULT_PORT } from '../mesh/addresses.ts';
import { ensureNatsServer } from '../nats-server.ts';
import type { Child } from './children.ts';
import type { Stage } from './stage.ts';

export async function startServer(stage: Stage): Promise<Child[]> {
  if (!stage.venue.own) return [];
  const { file, port } = stage.venue.own;
  const program = await ensureNatsServer(stage.config.paths.cacheDir, stage);
  const server = await stage.children.start({
    label: 'the NATS server',
    command: [program, '--config', file],
    env: foreignEnvironment(),
    logFile: join(stage.folder, 'nats-server.log'),
  });
  await stage.children.awaitReady(server, async () =>
    (await listensOn(server.pid, port)) ? undefined : `it does not listen on port ${port}`,
  );
  return [server];
}

export async function requireFreePort(host: string, port: number): Promise<void> {
  const probe = createServer();
  try {
    await once(probe.listen(port, host), 'listening');
    probe.close();
  } catch (error) {
    const code = systemCodeOf(error);
    const another = `Choose another with \`cpr up --port ${port >= 1024 && port < 65_535 ? port + 1 : 4223}\`.`;
    if (code !== 'EADDRINUSE')
      throw new MeshError('failed', `Cannot listen on port ${port} of ${host} (${code ?? 'unknown error'}).`, {
        nextStep: another,
      });
    const suspect = port === DEFAULT_PORT ? " Debian's nats-server package starts a service there." : '';
    throw new MeshError('failed', `Port ${port} on ${host} is taken.${suspect}`, {
      nextStep: `${another} If a NATS server has it, use that one with \`cpr up --only cpr --port ${port}\`.`,
    });
  }
}
