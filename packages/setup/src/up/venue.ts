import { existsSync } from 'node:fs';
import { membersOf, meshFiles, OPERATOR, ORCHESTRATOR, readMesh, type Config, type Mesh } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { findServer } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { homeUrls, localPortIn, LOOPBACK, planServers } from '../mesh/addresses.ts';
import { ConfigEdit } from '../mesh/config-edit.ts';
import { isSameServers, pointAt, savedConfig, UP_HEADER, wasWrittenByUp } from '../mesh/host-config.ts';
import { readMembership } from '../mesh/invitation.ts';
import { HOST_ROLES, keepAgentsToRecovery, predatesJobs, withJobRoles } from '../mesh/job-roles.ts';
import { listenProblem } from '../mesh/listening.ts';
import { refreshPermissions } from '../mesh/permissions.ts';
import { isInstalledServer } from '../mesh/running-server.ts';
import { listenAddressIn, readServerConfig } from '../mesh/server-config.ts';
import { emptyMesh, saveMesh, serverConfigOf, withMeshLock, withOwnIdentity } from '../mesh/store.ts';

/** The server that `cpr up` runs or uses. */
export interface Venue {
  servers: string[];
  /** Set when this host keeps that server's list of keys. */
  mesh?: Mesh;
  /** Set when `cpr up` is to run the server. */
  own?: { file: string; port: number };
}

export interface Wish {
  port: number | undefined;
  /** The --config flag. */
  config: string | undefined;
  say(line: string): void;
}

/** Makes ready the server that this host is to run. Without a mesh from `cpr init`, it makes one that is open to guests. */
export async function prepareServer(config: Config, wish: Wish): Promise<Venue> {
  const files = meshFiles(config);
  return withMeshLock(files, async () => {
    const earlier = await readMesh(files.record);
    if (earlier) await requireStopped(config, earlier);
    const wanted = earlier?.made_by === 'init' ? earlier.servers[0] : undefined;
    const port = wish.port ?? wanted?.port ?? localPortIn(config.nats.servers);
    await requireFreePort(wanted?.listen ?? LOOPBACK, port, wanted ? 'init' : 'up');
    const planned = earlier?.made_by === 'init' ? await moved(earlier, wish) : await meshOfUp(config, earlier, wish);
    if (earlier?.made_by === 'init' && predatesJobs(earlier)) {
      const edit = await ConfigEdit.open(config.paths.configFile);
      for (const note of keepAgentsToRecovery(edit, membersOf(earlier))) wish.say(note);
      await edit.save();
    }
    const mesh = await saveMesh(config, await withJobRoles(files, planned));
    const own = { file: serverConfigOf(config, mesh.made_by), port };
    return { servers: homeUrls(mesh), mesh, own };
  });
}

/** The server of a cluster that this host joined, which runs from its file with this version's permissions. */
export async function memberServer(config: Config): Promise<Venue | undefined> {
  const files = meshFiles(config);
  if (!(await readMembership(files.membership))) return undefined;
  const listen = listenAddressIn((await readServerConfig(files.serverConfig)) ?? '');
  if (!listen) return undefined;
  await requireFreePort(listen.host, listen.port, 'init');
  await refreshPermissions(config);
  return { servers: config.nats.servers, own: { file: files.serverConfig, port: listen.port } };
}

/** A server that something else runs. */
export async function foreignServer(config: Config, port: number | undefined): Promise<Venue> {
  const servers = port === undefined ? config.nats.servers : [`nats://127.0.0.1:${port}`];
  const mesh = await readMesh(meshFiles(config).record);
  const isOurs =
    mesh && isSameServers(servers, homeUrls(mesh)) && (await findServer(serverConfigOf(config, mesh.made_by)));
  if (isOurs) await refreshPermissions(config);
  return { servers, mesh: isOurs ? mesh : undefined };
}

async function requireStopped(config: Config, mesh: Mesh): Promise<void> {
  const server = await findServer(serverConfigOf(config, mesh.made_by));
  if (!server) return;
  throw new MeshError('busy', `This mesh's NATS server already runs, at ${homeUrls(mesh)[0] ?? ''}.`, {
    nextStep: (await isInstalledServer(server.pid))
      ? 'The services are installed, so just use them: `cpr fleet`. To run them here instead, first `systemctl --user stop agent-cpr.target`.'
      : 'Use it with `cpr up --only cpr`, or stop it first.',
  });
}

async function requireFreePort(...place: Parameters<typeof listenProblem>): Promise<void> {
  const problem = await listenProblem(...place);
  if (problem) throw problem;
}

async function meshOfUp(config: Config, earlier: Mesh | undefined, wish: Wish): Promise<Mesh> {
  const files = meshFiles(config);
  const servers = planServers({}, [], wish.port ?? localPortIn(config.nats.servers));
  let mesh: Mesh = { ...(earlier ?? emptyMesh(servers)), servers, made_by: 'up', guest: true };
  mesh = await withOwnIdentity(files, mesh, { name: OPERATOR, roles: ['operator'], origin: 'up' });
  if ([OPERATOR, ORCHESTRATOR].includes(config.name))
    throw new MeshError('config', `The agent cannot be named ${config.name}.`, { nextStep: 'Set name in the config.' });
  mesh = await withOwnIdentity(files, mesh, { name: config.name, roles: HOST_ROLES, origin: 'up' });

  // Without CPR_HOME, the config is also that of an installed daemon, which must keep its own server.
  if (!process.env.CPR_HOME || wish.config) return mesh;
  const { configFile } = config.paths;
  if (!existsSync(configFile))
    await writeAtomically(configFile, `${UP_HEADER}\nnats:\n  servers: [${homeUrls(mesh).join()}]\n`);
  const edit = await ConfigEdit.open(configFile);
  if (wasWrittenByUp(edit)) pointAt(edit, await savedConfig({}), homeUrls(mesh), earlier && homeUrls(earlier));
  await edit.save();
  return mesh;
}

/** --port moves a mesh from `cpr init` only where nothing else can depend on its address. */
async function moved(mesh: Mesh, { port, config }: Wish): Promise<Mesh> {
  if (port === undefined || port === mesh.servers[0]?.port) return mesh;
  if (!process.env.CPR_HOME || mesh.tls || membersOf(mesh).some(({ origin }) => origin === 'invite'))
    throw new MeshError('usage', `The mesh here is at ${homeUrls(mesh).join(', ')}, not on port ${port}.`, {
      nextStep: `Leave out --port, or move the mesh with \`cpr init --port ${port}\`.`,
    });
  const next = { ...mesh, servers: planServers({ port }, mesh.servers, port) };
  const saved = await savedConfig({ config });
  const edit = await ConfigEdit.open(saved.paths.configFile);
  pointAt(edit, saved, homeUrls(next), homeUrls(mesh));
  await edit.save();
  return next;
}
