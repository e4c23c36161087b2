import { join } from 'node:path';
import { foreignEnvironment, listensOn } from '@agent-cpr/proc';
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
