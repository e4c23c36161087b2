import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { membersOf, readMesh } from './mesh-record.ts';
import type { Config, NatsSettings } from './types.ts';

const MEMBERSHIP = 'joined.json';
const SERVER_CONFIG = 'nats-server.conf';
export const SERVER_UNIT = 'agent-cpr-nats.service';

/** Where a host keeps its part of the mesh. */
export interface MeshFiles {
  /** The config's folder. */
  folder: string;
  keysFolder: string;
  key(name: string): string;
  practiceKey(name: string): string;
  /** A key that came by `cpr join` for jobs to use as their identity. */
  runKey(name: string): string;
  /** Public keys, roles and servers, on the host that ran `cpr init`. */
  record: string;
  /** Which mesh this host has joined, on the others. */
  membership: string;
  /** The config of the server that this host runs. It exists only on such hosts. */
  serverConfig: string;
  pidFile: string;
  storeFolder: string;
  tlsFolder: string;
  ca: string;
}

export function meshFiles({ paths }: Pick<Config, 'paths'>): MeshFiles {
  const folder = dirname(paths.configFile);
  const keysFolder = join(folder, 'keys');
  return {
    folder,
    keysFolder,
    key: (name) => join(keysFolder, `${name}.nk`),
    practiceKey: (name) => join(keysFolder, 'practice', `${name}.nk`),
    runKey: (name) => join(keysFolder, 'runs', `${name}.nk`),
    record: join(folder, 'mesh.json'),
    membership: join(folder, MEMBERSHIP),
    serverConfig: join(folder, SERVER_CONFIG),
    pidFile: join(paths.stateDir, 'nats', 'nats-server.pid'),
    storeFolder: join(paths.stateDir, 'nats'),
    tlsFolder: join(folder, 'tls'),
    ca: join(folder, 'tls', 'ca.pem'),
  };
}

/** Whether this login's key came by `cpr join`, to a host that runs none of the mesh's servers. */
export function isServedElsewhere({ nkey }: Pick<NatsSettings, 'nkey'>): boolean {
  const isBeside = (name: string): boolean => nkey !== undefined && existsSync(join(nkey, '..', '..', name));
  return isBeside(MEMBERSHIP) && !isBeside(SERVER_CONFIG);
}

/** The agents that `cpr init` or `cpr invite` made, and that were not revoked. */
export async function rosterNames(config: Pick<Config, 'paths'>): Promise<string[]> {
  const mesh = await readMesh(meshFiles(config).record);
  return (mesh ? membersOf(mesh) : [])
    .filter(({ roles, origin }) => roles.includes('agent') && origin !== 'up')
    .map(({ name }) => name);
}
