import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { resolve } from 'node:path';
import { meshFiles, readMesh, readUserKey, type Config, type ConfigFlags, type MeshFiles } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { MeshError, type Role } from '@agent-cpr/protocol';
import { gatewayWarnings } from '../gateway.ts';
import { certificateFiles } from './certificates.ts';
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
import { readInvitation, readMembership, writeVersioned, type Invitation, type Membership } from './invitation.ts';
import { HOST_ROLES, isSideKey, keepAgentsToRecovery } from './job-roles.ts';
import { tryLogins, type Verdict } from './probe.ts';
import { reloadDaemon, reloadServer } from './reload.ts';
import { readServerConfig } from './server-config.ts';
import { ensureKey, withMeshLock, writeOwnServerConfig } from './store.ts';

export interface JoinOptions extends Pick<ConfigFlags, 'config'> {
  timeoutMs?: number;
}

export interface Joined {
  name: string;
  roles: Role[];
  config: string;
  /** Set when this host runs one of the cluster's servers. */
  server_config: string | undefined;
  server_reloaded: boolean;
  /** Whether a server accepted the key. */
  verified: boolean;
  logins: Verdict[];
  notes: string[];
  warnings: string[];
}

/** Sets this host up from an invitation, and tries the login. Nothing is written unless all of it can be. */
export async function joinMesh(path: string, options: JoinOptions): Promise<Joined> {
  const invitation = await readInvitation(resolve(path));
  const { name, roles, servers, server } = invitation;
  const isAgent = roles.includes('agent');
  const isHost = isAgent || roles.includes('worker');
  const files = meshFiles(await savedConfig(options));
  return withMeshLock(files, async () => {
    const saved = await savedConfig(options);
    const config = isHost ? { ...saved, name } : saved;
    const edit = await ConfigEdit.open(config.paths.configFile);
    const earlier = await readMembership(files.membership);
    if (await goesBeside(files, invitation, earlier)) return keepBeside(files, invitation, edit.path, options);
    await requireRoom(files, edit, saved, invitation, earlier);

    if (isHost) edit.add(['name'], name);
    const notes = pointAt(edit, config, servers, earlier?.servers);
    if (invitation.ca) edit.add(['nats', 'ca'], 'tls/ca.pem');
    if (isAgent) notes.push(...setUpAgent(edit, config, invitation.members, false));
    else if (!roles.includes('orchestrator')) addLogin(edit, isHost ? 'nats' : 'operator', name);
    notes.push(...(await setUpOrchestrator(files, edit, invitation)));

    notes.push(...(await storeKey(files, invitation)), ...overrideNotes());
    // Left there, the server config of an earlier `cpr up` would pass for one of this mesh.
    if (!earlier && existsSync(files.record) && existsSync(files.serverConfig))
      await rename(files.serverConfig, `${files.serverConfig}.from-up`);
    if (invitation.ca) await writeAtomically(files.ca, invitation.ca);
    await writeVersioned(files.membership, { mesh: invitation.mesh, revision: invitation.revision, servers, roles });
    const isReloaded = server !== undefined && (await setUpServer(config, server));
    if (await edit.save()) await reloadDaemon(config);

    const probe = { nkey: files.key(name), ca: invitation.ca && files.ca, timeoutMs: options.timeoutMs };
    const own = server && servers[server.record.servers.findIndex((listed) => listed.name === server.name)];
    const logins = await tryLogins(servers, probe, { server: isReloaded ? own : undefined, wanted: 'accepted' });
    return {
      name,
      roles,
      config: edit.path,
      server_config: server && files.serverConfig,
      server_reloaded: isReloaded,
      verified: logins.some(({ login }) => login === 'accepted'),
      logins,
      notes,
      warnings: isAgent ? gatewayWarnings(config) : [],
    };
  });
}

/** On a worker's host, a run's or a gate's key is one more, and does not take the place of the host's own. */
async function goesBeside(
  files: MeshFiles,
  { mesh, roles }: Invitation,
  earlier: Membership | undefined,
): Promise<boolean> {
  if (!isSideKey(roles)) return false;
  return earlier ? earlier.mesh === mesh && !isSideKey(earlier.roles) : (await readMesh(files.record))?.id === mesh;
}

async function keepBeside(
  files: MeshFiles,
  invitation: Invitation,
  config: string,
  options: JoinOptions,
): Promise<Joined> {
  const { name, roles, seed, servers, ca } = invitation;
  const isGate = roles.includes('gate');
  // Any job may ask for a key among those for runs, so a gate's stays out of them.
  const notes = isGate ? await storeKey(files, invitation) : [];
  if (!isGate) await writeAtomically(files.runKey(name), `${seed}\n`);
  const use = isGate
    ? `\`cpr serve gate ${name}\` finds the key.`
    : `A job here gets the key with \`identity: ${name}\`.`;
  const logins = await tryLogins(servers, {
    nkey: isGate ? files.key(name) : files.runKey(name),
    ca: ca && files.ca,
    timeoutMs: options.timeoutMs,
  });
  return {
    name,
    roles,
    config,
    server_config: undefined,
    server_reloaded: false,
    verified: logins.some(({ login }) => login === 'accepted'),
    logins,
    notes: [...notes, `This host keeps its own login. ${use}`],
    warnings: [],
  };
}

async function requireRoom(
  files: MeshFiles,
  edit: ConfigEdit,
  saved: Config,
  invitation: Invitation,
  earlier: Membership | undefined,
): Promise<void> {
  const elsewhere = 'To join as well, set CPR_HOME to a new folder.';
  const made = await readMesh(files.record);
  if (made?.id === invitation.mesh)
    throw new MeshError('config', `This host made this invitation: ${files.folder} has a mesh of its own.`, {
      nextStep: `Copy it to ${invitation.name}'s host or account, and join there. ${elsewhere}`,
    });
  if (made?.made_by === 'init' || (earlier && earlier.mesh !== invitation.mesh))
    throw new MeshError('config', `${files.folder} ${earlier ? 'has joined another mesh' : 'has a mesh of its own'}.`, {
      nextStep: `If this is the invited host, leave that mesh: run \`cpr uninstall\`, move that folder away, and join again. ${elsewhere}`,
    });
  if (earlier && earlier.revision > invitation.revision)
    throw new MeshError('config', 'This invitation is older than one that this host has used. Nothing was changed.', {
      nextStep: `Run \`cpr invite ${invitation.name}\` again for a current one.`,
    });
  if (!earlier)
    requireNoOtherServer(edit, saved, invitation.servers, `To leave it, remove the nats block. ${elsewhere}`);
  if (invitation.roles.some((role) => HOST_ROLES.includes(role))) requireSameName(edit, saved, invitation.name);
  if (invitation.server) await readServerConfig(files.serverConfig);
}

async function setUpOrchestrator(files: MeshFiles, edit: ConfigEdit, invitation: Invitation): Promise<string[]> {
  const key = invitation.roles.includes('orchestrator') ? invitation : invitation.orchestrator;
  if (!key) return [];
  const notes = edit.has(['orchestrator']) ? [] : keepAgentsToRecovery(edit, invitation.members);
  addLogin(edit, 'orchestrator', key.name);
  return [
    ...notes,
    ...(await storeKey(files, key)),
    `This host can run an orchestrator, as ${key.name}. Any orchestrator may answer a call, so give each the same allow, alerts and budget.`,
  ];
}

async function storeKey(files: MeshFiles, { name, seed }: Pick<Invitation, 'name' | 'seed'>): Promise<string[]> {
  const path = files.key(name);
  const notes: string[] = [];
  if (existsSync(path) && (await readUserKey(path))?.seed !== seed) {
    const kept = `${path}.replaced-${Date.now()}`;
    await rename(path, kept);
    notes.push(`The earlier key of that name is kept as ${kept}.`);
  }
  if (!existsSync(path)) await writeAtomically(path, `${seed}\n`);
  await ensureKey(files, path);
  return notes;
}

/** Returns whether the server runs, and was told to reload. */
async function setUpServer(
  config: Config,
  { name, cert, key, record }: NonNullable<Invitation['server']>,
): Promise<boolean> {
  const files = meshFiles(config);
  const paths = certificateFiles(files, name);
  await writeAtomically(paths.key, key);
  await writeAtomically(paths.cert, cert);
  for (const server of record.servers) if (server.name === name) await writeOwnServerConfig(config, record, server);
  return reloadServer(files.serverConfig);
}
