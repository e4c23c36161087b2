import { resolve } from 'node:path';
import {
  membersOf,
  meshFiles,
  readUserKey,
  type ConfigFlags,
  type Identity,
  type Mesh,
  type MeshFiles,
  type UserKey,
} from '@agent-cpr/config';
import { isLoopback } from '@agent-cpr/http';
import { isName, MeshError, NAME_RULE, ROLE_NAMES, type Role } from '@agent-cpr/protocol';
import { serverUrls } from './addresses.ts';
import { certificateFiles, readPem } from './certificates.ts';
import { ConfigEdit } from './config-edit.ts';
import { addMembers, mayEdit, savedConfig } from './host-config.ts';
import { requireRoomFor, writeVersioned, type Invitation } from './invitation.ts';
import { HOST_ROLES, isSideKey, standbyOf, withStandby } from './job-roles.ts';
import type { Verdict } from './probe.ts';
import { reloadAndTry, reloadDaemon } from './reload.ts';
import { ensureKey, requireMesh, saveMesh, withIdentity, withMeshLock } from './store.ts';
import { serversToUpdate, type StaleServer } from './stale-servers.ts';

export interface InviteOptions extends Pick<ConfigFlags, 'config'> {
  role?: string;
  out?: string;
  /** The name or address of the cluster's server that the invited host runs. */
  server?: string;
  /** Adds a key with which that host's orchestrator stands by. A host that runs a server gets one anyway. */
  orchestrator?: boolean;
  timeoutMs?: number;
}

export interface Invited {
  name: string;
  roles: Role[];
  /** The identity of its orchestrator, if it has one. */
  orchestrator: string | undefined;
  file: string;
  created: boolean;
  /** Whether this host's server was seen to accept the key. */
  verified: boolean;
  logins: Verdict[];
  to_update: StaleServer[];
  daemon_reloaded: boolean;
  notes: string[];
}

/** Adds an identity and writes its invitation. A second time, the key stays and the file is brought up to date. */
export async function invite(name: string, options: InviteOptions): Promise<Invited> {
  requireName(name);
  const role = parseRole(options.role);
  const file = resolve(options.out ?? `${name}.invite`);
  const files = meshFiles(await savedConfig(options));
  await requireMesh(files);
  return withMeshLock(files, async () => {
    const config = await savedConfig(options);
    const earlier = withHostOf(await requireMesh(files), options.server, name);
    const known = membersOf(earlier).find((member) => member.name === name);
    await requireRoomFor(file, earlier.id, name);
    const edit = await ConfigEdit.open(config.paths.configFile);
    const roles = known?.roles ?? (role && role !== 'agent' ? [role] : HOST_ROLES);
    if (mayEdit(edit, earlier)) addMembers(edit, config, [{ name, roles }]);
    const key = known ? await keyOfMember(files, known, role) : await ensureKey(files, files.key(name));
    const identity: Identity = { name, roles, public_key: key.publicKey, origin: 'invite' };
    const listed = known ? earlier : withIdentity(earlier, identity);
    const standsBy = options.orchestrator === true || listed.servers.some(({ host }) => host === name);
    const mesh = await saveMesh(config, standsBy ? await withStandby(files, listed, name) : listed);
    await writeVersioned(file, await invitationFor(files, mesh, identity, key));
    const isEdited = await edit.save();
    const logins = await reloadAndTry(config, mesh, {
      nkey: files.key(name),
      wanted: 'accepted',
      timeoutMs: options.timeoutMs,
    });
    return {
      name,
      roles,
      orchestrator: standbyOf(mesh, name)?.name,
      file,
      created: !known,
      verified: logins[0]?.login === 'accepted',
      logins,
      to_update: serversToUpdate(files, mesh, logins, 'accepted').filter(({ host }) => host !== name),
      daemon_reloaded: (isEdited || !known) && (await reloadDaemon(config)),
      notes: notesOn(mesh, name, roles),
    };
  });
}

export function requireName(name: string): void {
  if (!isName(name))
    throw new MeshError('usage', `${JSON.stringify(name)} cannot be a name.`, { nextStep: `A name is ${NAME_RULE}.` });
}

function parseRole(typed: string | undefined): Role | undefined {
  const roles = ROLE_NAMES.filter((role) => role !== 'guest');
  const role = roles.find((candidate) => candidate === typed?.toLowerCase());
  if (role || typed === undefined) return role;
  throw new MeshError('usage', `${JSON.stringify(typed)} is not a role that can be invited.`, {
    nextStep: `The roles are ${roles.join(', ')}. A guest needs no key.`,
  });
}

function withHostOf(mesh: Mesh, typed: string | undefined, host: string): Mesh {
  if (typed === undefined) return mesh;
  const others = mesh.servers.slice(1);
  const [chosen, ...more] = others.filter(({ name, address }) => [name, address].includes(typed.toLowerCase()));
  if (!chosen || more.length > 0)
    throw new MeshError('usage', `--server must name one of the cluster's other servers.`, {
      nextStep: others.length
        ? `They are ${others.map(({ name, address }) => `${name} (${address})`).join(' and ')}.`
        : 'This mesh has none. `cpr init --cluster A,B,C` adds them.',
    });
  const servers = mesh.servers.map((server) =>
    server === chosen || server.host === host ? { ...server, host: server === chosen ? host : undefined } : server,
  );
  return { ...mesh, servers };
}

async function keyOfMember(files: MeshFiles, known: Identity, role: Role | undefined): Promise<UserKey> {
  const { name, roles } = known;
  const anew = `Choose another name, or run \`cpr revoke ${name}\` first.`;
  if (known.origin !== 'invite' && roles.includes('agent'))
    throw new MeshError('usage', `${name} is this host's own agent.`, {
      nextStep: 'Give the other host another name.',
    });
  if (role && !roles.includes(role))
    throw new MeshError('usage', `${name} is in the mesh already, as ${roles.join(' and ')}.`, { nextStep: anew });
  const key = await readUserKey(files.key(name));
  if (key?.publicKey === known.public_key) return key;
  throw new MeshError('config', `${name} is in the mesh, but its key is no longer in ${files.key(name)}.`, {
    nextStep: anew,
  });
}

async function invitationFor(
  files: MeshFiles,
  mesh: Mesh,
  { name, roles }: Identity,
  key: UserKey,
): Promise<Invitation> {
  const server = mesh.servers.find(({ host }) => host === name);
  const paths = server && certificateFiles(files, server.name);
  const standby = standbyOf(mesh, name);
  return {
    name,
    roles,
    mesh: mesh.id,
    revision: mesh.revision,
    servers: serverUrls(mesh, server?.name),
    seed: key.seed,
    orchestrator: standby && { name: standby.name, seed: (await keyOfMember(files, standby, undefined)).seed },
    ca: mesh.tls ? await readPem(files.ca) : undefined,
    // An older cpr on that host would not know these roles.
    members: membersOf(mesh)
      .filter((member) => !isSideKey(member.roles))
      .map((member) => ({ name: member.name, roles: member.roles })),
    server: paths && {
      name: server.name,
      cert: await readPem(paths.cert),
      key: await readPem(paths.key),
      record: mesh,
    },
  };
}

function notesOn(mesh: Mesh, name: string, roles: Role[]): string[] {
  const verbs = roles.includes('agent') ? 'allow and watch' : 'allow';
  const others = membersOf(mesh).filter(
    (member) => member.origin === 'invite' && member.roles.includes('agent') && member.name !== name,
  );
  const names =
    others
      .slice(0, 5)
      .map((member) => member.name)
      .join(', ') + (others.length > 5 ? ' and the rest' : '');
  return [
    ...(mesh.servers.every(({ address }) => isLoopback(address))
      ? ['The mesh is on loopback, so only this machine can join. `cpr init --listen ADDRESS` opens it to others.']
      : []),
    ...(mesh.identities.some((one) => one.origin === 'practice' && one.name === name)
      ? [`A practice agent of \`cpr up\` also answers as ${name}. End it with Ctrl-C before the real one joins.`]
      : []),
    ...(names && !isSideKey(roles)
      ? [`For ${names} to ${verbs} ${name}, invite and join them again; their keys stay.`]
      : []),
  ];
}
