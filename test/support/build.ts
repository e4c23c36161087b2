import { delimiter, dirname } from 'node:path';
import { pathsFor } from '@agent-cpr/config';
import { findSystemProgram } from '@agent-cpr/proc';
import { cachedNatsServer } from '../../packages/setup/src/nats-server.ts';
import { buildBundles } from '../../scripts/bundles.ts';

export async function setup() {
  await buildBundles();
  if (findSystemProgram('nats-server')) return;
  const server = await cachedNatsServer(pathsFor(process.env).cacheDir, { say: console.error }).catch((error) => {
    throw new Error(`${error.message} ${error.nextStep}`);
  });
  process.env.PATH += delimiter + dirname(server);
}
