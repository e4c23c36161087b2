import { existsSync } from 'node:fs';
import { permissionsOf, type Permissions } from '@agent-cpr/calls';
import {
  membersOf,
  meshFiles,
  OPERATOR,
  ORCHESTRATOR,
  readMesh,
  type Config,
  type ConfigFlags,
  type Mesh,
  type MeshFiles,
} from '@agent-cpr/config';
import { isLoopback } from '@agent-cpr/http';
import { findServer } from '@agent-cpr/proc';
import { explain, MeshError, type Role } from '@agent-cpr/protocol';
import { gatewayWarnings } from '../gateway.ts';
import { homeUrls, localPortIn, planServers, type Layout } from './addresses.ts';
import { ensureCertificates } from './certificates.ts';
import { ConfigEdit } from './config-edit.ts';
import {
  addLogin,
  overrideNotes,
  pointAt,
  requireNoOtherServer,
  requireSameName,
  savedConfig,
  setUpAgent,
} from './host-config.ts';
import { HOST_ROLES, keepAgentsToRecovery, predatesJobs, withJobRoles } from './job-roles.ts';
import { listenProblem, loopbackNameWarnings } from './listening.ts';
import { reloadDaemon, reloadServer } from './reload.ts';
import { needsRestart, restartAdvice } from './running-server.ts';
import { readServerConfig } from './server-config.ts';
import { emptyMesh, memberFolder, saveMesh, serverConfigOf, withMeshLock, withOwnIdentity } from './store.ts';

export interface InitOptions extends ConfigFlags, Layout {
  guest?: boolean;
  tls?: boolean;
}

export interface Initialised {
  created: boolean;
  agent: string;
  servers: string[];
  tls: boolean;
  guest: boolean;
  heal: boolean;
  config: string;
  server_config: string;
  /** The other servers of a cluster, each with the folder that holds its config. */
  members: { name: string; address: string; folder: string }[];
  notes: string[];
  /** What will keep the mesh from working, until it is mended. */
  warnings: string[];
}

/** Makes a mesh, or completes and adjusts the one that is here. Keys that exist are kept. */
export async function init(options: InitOptions): Promise<Initialised> {
  if (options.nats !== undefined)
    throw new MeshError('usage', 'init makes a server of its own, so it takes no --nats.', {
      nextStep: 'To keep the server that you have, see `cpr init --print-permissions`.',
    });
  const files = meshFiles(await savedConfig(options));
  if (existsSync(files.membership))
    throw new MeshError('config', "This host has joined another host's mesh. Nothing was changed.", {
      nextStep: 'For a second mesh, set CPR_HOME to a new folder.',
    });
  return withMeshLock(files, async () => {
    const config = await savedConfig(options);
    const edit = await ConfigEdit.open(config.paths.configFile);
    const earlier = await readMesh(files.record);
    const established = earlier?.made_by === 'init' ? earlier : undefined;
    let mesh = planMesh(options, config, earlier);
    requireSameName(edit, await savedConfig({ config: options.config }), config.name);
    await requireRoom(files, edit, config, mesh, established);

    // Where the first operator was revoked in favour of another, it stays revoked.
    const hasOperator = !established || membersOf(mesh).some(({ name }) => name === OPERATOR);
    if (hasOperator) mesh = await withOwnIdentity(files, mesh, { name: OPERATOR, roles: ['operator'], origin: 'init' });
    mesh = await withOwnIdentity(files, mesh, { name: config.name, roles: HOST_ROLES, origin: 'init' });
    mesh = await withJobRoles(files, mesh);
    edit.add(['name'], config.name);
    const notes = pointAt(edit, config, homeUrls(mesh), established && homeUrls(established));
    if (mesh.tls) edit.add(['nats', 'ca'], 'tls/ca.pem');
    if (hasOperator) addLogin(edit, 'operator', OPERATOR);
    if (established && predatesJobs(established)) notes.push(...keepAgentsToRecovery(edit, membersOf(mesh)));
    notes.push(...setUpAgent(edit, config, membersOf(mesh), mesh.guest), ...overrideNotes());

    if (mesh.tls) await ensureCertificates(files, mesh);
    mesh = await saveMesh(config, mesh);
    if ((await edit.save()) && established) await reloadDaemon(config);
    if (earlier) notes.push(...(await applyToRunningServer(config, earlier, mesh)));
    const warnings = [...(await serverWarnings(config, earlier, mesh)), ...gatewayWarnings(config)];
    return {
      created: !established,
      agent: config.name,
      servers: homeUrls(mesh),
      tls: mesh.tls,
      guest: mesh.guest,
      heal: (await savedConfig(options)).watch.heal,
      config: edit.path,
      server_config: files.serverConfig,
      members: mesh.servers
        .slice(1)
        .map((one) => ({ name: one.name, address: one.address, folder: memberFolder(files, one) })),
      notes,
      warnings,
    };
  });
}

function planMesh(options: InitOptions, config: Config, earlier: Mesh | undefined): Mesh {
  const established = earlier?.made_by === 'init' ? earlier : undefined;
  const servers = planServers(options, established?.servers ?? [], localPortIn(config.nats.servers));
  const isPublic = servers.length > 1 || servers.some(({ listen }) => !isLoopback(listen));
  return {
    ...(earlier ?? emptyMesh(servers)),
    made_by: 'init',
    // Those of `cpr up` come back, with the same keys, only if init names them too.
    identities: earlier?.identities.filter(({ origin, revoked_at }) => origin !== 'up' || revoked_at) ?? [],
    servers,
    guest: options.guest ?? established?.guest ?? false,
    tls: isPublic || (options.tls ?? established?.tls ?? false),
  };
}

async function requireRoom(
  files: MeshFiles,
  edit: ConfigEdit,
  config: Config,
  mesh: Mesh,
  established: Mesh | undefined,
): Promise<void> {
  if ([OPERATOR, ORCHESTRATOR].includes(config.name))
    throw new MeshError('usage', `The agent cannot be named ${config.name}.`, {
      nextStep: 'Choose a name with --name.',
    });
  await readServerConfig(files.serverConfig);
  if (established) return;
  const nextStep =
    'To keep that server, see `cpr init --print-permissions` and docs/existing-nats.md. To leave it, remove the nats block.';
  requireNoOtherServer(edit, config, homeUrls(mesh), nextStep);
}

async function applyToRunningServer(config: Config, earlier: Mesh, mesh: Mesh): Promise<string[]> {
  const file = serverConfigOf(config, earlier.made_by);
  // nats-server refuses a whole reload that changes any of these.
  const fixed = ({ servers, tls, guest, made_by }: Mesh): string =>
    JSON.stringify([
      servers.map(({ address, listen, port }) => [address, listen, port]),
      tls,
      guest,
      serverConfigOf(config, made_by),
    ]);
  const server = await findServer(file);
  const isStale = server && (fixed(earlier) !== fixed(mesh) || (await needsRestart(file, meshFiles(config).ca)));
  if (!isStale) await reloadServer(file);
  const hasMoved = homeUrls(earlier).join() !== homeUrls(mesh).join();
  const invited = membersOf(mesh).flatMap(({ name, origin }) => (origin === 'invite' ? name : []));
  return [
    ...(isStale
      ? [
          `The running NATS server keeps its old address, TLS and guests until it restarts. ${await restartAdvice(server.pid)}`,
        ]
      : []),
    ...(hasMoved && invited.length > 0 ? [`Invite ${invited.join(', ')} again, to pass on the new address.`] : []),
  ];
}

/** No error, since the address may come to this host, or the port be freed, before the server starts. */
async function serverWarnings(config: Config, earlier: Mesh | undefined, { servers: [own] }: Mesh): Promise<string[]> {
  if (!own) return [];
  const isRunning =
    earlier?.servers[0]?.port === own.port && (await findServer(serverConfigOf(config, earlier.made_by)));
  // A server that runs already holds its port.
  const problem = await listenProblem(own.listen, isRunning ? 0 : own.port, 'init');
  return problem ? [explain(problem)] : loopbackNameWarnings(own);
}

export interface Grant {
  name: string;
  role: Role;
  permissions: Permissions;
}

/** What the operator, this agent, its peers, the orchestrator and a guest need on a server of the user's own. It writes nothing. */
export async function grantsFor(flags: ConfigFlags): Promise<Grant[]> {
  const config = await savedConfig(flags);
  const grant = (name: string, role: Role): Grant => ({
    name,
    role,
    permissions: permissionsOf(name, role === 'agent' ? HOST_ROLES : [role]),
  });
  return [
    grant(config.operator?.sender ?? OPERATOR, 'operator'),
    ...[...new Set([config.name, ...Object.keys(config.peers)])].map((name) => grant(name, 'agent')),
    grant(config.orchestrator.sender ?? ORCHESTRATOR, 'orchestrator'),
    grant('guest', 'guest'),
  ];
}
