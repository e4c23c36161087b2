import { join } from 'node:path';
import { connectWith, type Peers } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { build } from 'esbuild';
import { ROOT } from '../../bundles.ts';
import { startJobMesh, startLeader, type JobMesh } from '../jobs/mesh.ts';
import type { CommandLine, Lab } from '../lab.ts';

export interface PeerMesh {
  mesh: JobMesh;
  leader: number;
  /** As the operator. */
  peers: Peers;
}

export async function startPeerMesh(lab: Lab, folder: string): Promise<PeerMesh> {
  const mesh = await startJobMesh(lab, folder, { messages: { per_minute: 1_000_000 } });
  const leader = await startLeader(mesh);
  const client = await connectWith(await loadConfig({}, mesh.env));
  lab.onClose(() => client.close());
  return { mesh, leader, peers: client.peers };
}

/** Bundled, so that it starts and runs as the product's own programs do. */
export async function programOf(lab: Lab, name: 'instant-bridge' | 'one-write'): Promise<CommandLine> {
  const outfile = join(lab.folder, `${name}.mjs`);
  await build({
    entryPoints: [join(ROOT, 'scripts/bench/peers', `${name}.ts`)],
    ...{ absWorkingDir: ROOT, outfile, bundle: true, platform: 'node', format: 'esm', external: ['better-sqlite3'] },
    banner: { js: 'import{createRequire as __require_}from"node:module";const require=__require_(import.meta.url);' },
  });
  return [process.execPath, outfile];
}

/** Does `work` for each number below `count`, `atOnce` at a time. */
export async function inLanes(count: number, atOnce: number, work: (index: number) => Promise<void>): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
}
