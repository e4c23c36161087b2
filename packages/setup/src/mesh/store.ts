import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  membersOf,
  MESH_FORMAT,
  meshFiles,
  newSeed,
  readMesh,
  readUserKey,
  type Config,
  type Identity,
  type Mesh,
  type MeshFiles,
  type MeshServer,
  type UserKey,
} from '@agent-cpr/config';
import { makePrivateFolder, writeAtomically } from '@agent-cpr/files';
import { findServer, pollUntil, tryLock } from '@agent-cpr/proc';
import { MeshError, type Role } from '@agent-cpr/protocol';
import { canSyncAlways } from '../nats-server.ts';
import { certificateFiles, readPem } from './certificates.ts';
import {
  readServerConfig,
  renderServerConfig,
  storeSettings,
  storeSettingsIn,
  writeServerConfig,
} from './server-config.ts';

const LOCK_WAIT_MS = 60_000;
const IDENTITIES_MAX = 5000;

/** Runs one change to this host's mesh files at a time. */
export async function withMeshLock<T>(files: MeshFiles, work: () => Promise<T>): Promise<T> {
  await makePrivateFolder(files.folder);
  const lock = await pollUntil(() => tryLock(files.folder), LOCK_WAIT_MS, 100);
  if (!lock)
    throw new MeshError('busy', `Another cpr has been changing ${files.folder} for a minute.`, {
      nextStep: 'Let it end, then try again.',
    });
  return work().finally(() => lock.release());
}

export async function requireMesh(files: MeshFiles): Promise<Mesh> {
  const mesh = await readMesh(files.record);
  if (mesh) return mesh;
  throw new MeshError('config', `There is no mesh in ${files.folder}.`, {
    nextStep: existsSync(files.membership) ? 'Run this on the host that made the mesh.' : 'Make one with `cpr init`.',
  });
}

export function emptyMesh(servers: MeshServer[]): Mesh {
  const id = randomBytes(6).toString('hex');
  return { id, revision: 0, made_by: 'init', guest: false, tls: false, servers, identities: [] };
}

/** The key in that file, which is made when it is missing. */
export async function ensureKey(files: MeshFiles, path: string): Promise<UserKey> {
  if (!existsSync(path)) await writeAtomically(path, `${newSeed()}\n`);
  await Promise.all([chmod(files.keysFolder, 0o700), chmod(path, 0o600)]);
  const key = await readUserKey(path);
  if (key) return key;
  throw new MeshError('config', `${path} holds no sound key.`, {
    nextStep: 'Restore it from a backup, or move it away to have a new one made.',
  });
}

/** The mesh with this host's own identity of that name in it, under the key that is on disk. */
export async function withOwnIdentity(
  files: MeshFiles,
  mesh: Mesh,
  { name, roles, origin }: { name: string; roles: Role[]; origin: 'init' | 'up' },
): Promise<Mesh> {
  const known = membersOf(mesh).find((member) => member.name === name);
  if (known && !roles.some((role) => known.roles.includes(role)))
    throw new MeshError(
      'usage',
      `${name} is the mesh's ${known.roles.join(' and ')}, so it cannot name an ${roles[0] ?? ''}.`,
      {
        nextStep: 'Choose another name.',
      },
    );
  if (known?.origin === 'invite') return mesh;
  const identity = { name, roles, public_key: (await ensureKey(files, files.key(name))).publicKey, origin };
  if (!known) return withIdentity(mesh, identity);
  return { ...mesh, identities: mesh.identities.map((other) => (other === known ? identity : other)) };
}

export function withIdentity(mesh: Mesh, identity: Identity): Mesh {
  if (mesh.identities.length >= IDENTITIES_MAX)
    throw new MeshError('limit_reached', `A mesh holds up to ${IDENTITIES_MAX} identities, revoked ones included.`);
  if (mesh.identities.some(({ public_key }) => public_key === identity.public_key))
    throw new MeshError('config', `The key in keys/${identity.name}.nk was revoked, or is another identity's.`, {
      nextStep: 'Move it away to have a new one made.',
    });
  return { ...mesh, identities: [...mesh.identities, identity] };
}

/** Without CPR_HOME, `cpr up` keeps its server's config where `cpr install` does not take it for this host's. */
export function serverConfigOf(config: Pick<Config, 'paths'>, madeBy: Mesh['made_by']): string {
  const { folder, serverConfig } = meshFiles(config);
  const { stateDir } = config.paths;
  return madeBy === 'up' && dirname(stateDir) !== folder ? join(stateDir, 'up', 'nats-server.conf') : serverConfig;
}

export function memberFolder({ folder }: MeshFiles, server: MeshServer): string {
  return join(folder, 'servers', server.name);
}

export async function writeOwnServerConfig(config: Config, mesh: Mesh, server: MeshServer): Promise<void> {
  const files = meshFiles(config);
  await makePrivateFolder(files.storeFolder);
  const file = serverConfigOf(config, mesh.made_by);
  // A running server would refuse a whole reload that changes these.
  const store = (await findServer(file))
    ? storeSettingsIn((await readServerConfig(file)) ?? '')
    : storeSettings(await canSyncAlways(config.paths.cacheDir));
  const paths = { ...files, ...certificateFiles(files, server.name) };
  await writeServerConfig(file, renderServerConfig(mesh, server, paths, store));
}

/** Stores the record, and then every server config that follows from it. */
export async function saveMesh(config: Config, changed: Mesh): Promise<Mesh> {
  const files = meshFiles(config);
  await readServerConfig(serverConfigOf(config, changed.made_by));
  const isSame = isDeepStrictEqual(await readMesh(files.record), JSON.parse(JSON.stringify(changed)));
  const mesh = isSame ? changed : { ...changed, revision: changed.revision + 1 };
  if (!isSame) await writeAtomically(files.record, `${JSON.stringify({ format: MESH_FORMAT, ...mesh }, null, 2)}\n`);
  for (const [index, server] of mesh.servers.entries())
    await (index === 0 ? writeOwnServerConfig(config, mesh, server) : writeMemberFolder(files, mesh, server));
  return mesh;
}

/** A folder from which that server runs on any host, with or without agent-cpr. */
async function writeMemberFolder(files: MeshFiles, mesh: Mesh, server: MeshServer): Promise<void> {
  const folder = memberFolder(files, server);
  const paths = { pidFile: 'nats-server.pid', storeFolder: 'store', ca: 'ca.pem', cert: 'cert.pem', key: 'key.pem' };
  const sources = { ca: files.ca, ...certificateFiles(files, server.name) };
  for (const part of ['ca', 'cert', 'key'] as const)
    await writeAtomically(join(folder, paths[part]), await readPem(sources[part]));
  await writeServerConfig(join(folder, 'nats-server.conf'), renderServerConfig(mesh, server, paths));
}
