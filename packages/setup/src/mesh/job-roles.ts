import { existsSync } from 'node:fs';
import {
  membersOf,
  meshFiles,
  ORCHESTRATOR,
  readMesh,
  type Config,
  type Identity,
  type Mesh,
  type MeshFiles,
} from '@agent-cpr/config';
import { isName, MeshError, type Role } from '@agent-cpr/protocol';
import type { ConfigEdit } from './config-edit.ts';
import type { Member } from './host-config.ts';
import { readMembership } from './invitation.ts';
import { ensureKey, withIdentity, withOwnIdentity } from './store.ts';

export const HOST_ROLES: Role[] = ['agent', 'worker'];

/** Whether the identity is a run's or a gate's. Its key lies beside a host's own, and no other host needs to know it. */
export function isSideKey(roles: readonly Role[] = []): boolean {
  return roles.some((role) => role === 'team' || role === 'ops' || role === 'gate');
}

export type JobService = 'orchestrator' | 'worker';

/** The mesh with an orchestrator on this host, and every host a worker. A record from before jobs has neither. */
export function withJobRoles(files: MeshFiles, mesh: Mesh): Promise<Mesh> {
  const hosts = membersOf(mesh).filter(({ roles }) => roles.includes('agent'));
  const identities = mesh.identities.map((identity) =>
    hosts.includes(identity) ? { ...identity, roles: [...new Set([...identity.roles, ...HOST_ROLES])] } : identity,
  );
  const own = { name: ORCHESTRATOR, roles: ['orchestrator' as const], origin: mesh.made_by };
  return withOwnIdentity(files, { ...mesh, identities }, own);
}

export function predatesJobs({ identities }: Mesh): boolean {
  return !identities.some(({ roles }) => roles.includes('orchestrator'));
}

/** Before a host first runs an orchestrator: `all` meant the recovery commands when its list was written. */
export function keepAgentsToRecovery(edit: ConfigEdit, members: readonly Member[]): string[] {
  const names = members
    .filter(({ name, roles }) => !roles.includes('operator') && edit.isWord(['allow', name], 'all'))
    .map(({ name }) => name);
  for (const name of names) edit.set(['allow', name], 'recovery');
  return names.length > 0
    ? [`allow now gives ${names.join(', ')} recovery in place of all, which includes jobs: a shell on every worker.`]
    : [];
}

/** The identity with which an invited host's orchestrator stands by. Each has its own, so that it can be revoked. */
export function standbyOf(mesh: Mesh, host: string): Identity | undefined {
  return membersOf(mesh).find(({ standby_of }) => standby_of === host);
}

export async function withStandby(files: MeshFiles, mesh: Mesh, host: string): Promise<Mesh> {
  if (standbyOf(mesh, host)) return mesh;
  const name = `${ORCHESTRATOR}-${host}`;
  if (!isName(name) || membersOf(mesh).some((member) => member.name === name))
    throw new MeshError('usage', `That host's orchestrator would be named ${name}, which is too long or taken.`, {
      nextStep: 'Give the host another name.',
    });
  const { publicKey } = await ensureKey(files, files.key(name));
  return withIdentity(mesh, {
    name,
    roles: ['orchestrator'],
    public_key: publicKey,
    origin: 'invite',
    standby_of: host,
  });
}

/** This host's roles, and whether it has an orchestrator's key. The keys of a mesh that `cpr up` made count only where it runs them. */
export async function standingOf(config: Config): Promise<{ roles: readonly Role[]; hasKey: boolean }> {
  const files = meshFiles(config);
  const [mesh, membership] = await Promise.all([
    readMesh(files.record).catch(() => undefined),
    readMembership(files.membership).catch(() => undefined),
  ]);
  const isOfUp = mesh?.made_by === 'up' && (membership !== undefined || !existsSync(files.serverConfig));
  const own = mesh && !isOfUp ? membersOf(mesh).find(({ name }) => name === config.name) : undefined;
  const roles = membership?.roles ?? own?.roles ?? [];
  return { roles, hasKey: !isOfUp && existsSync(files.key(ORCHESTRATOR)) };
}

/** The job services that belong on this host. */
export async function jobServicesOf(config: Config): Promise<JobService[]> {
  const { roles, hasKey } = await standingOf(config);
  return [
    ...(hasKey || config.namesOrchestrator ? (['orchestrator'] as const) : []),
    ...(roles.includes('worker') || (config.namesWorker && roles.length === 0) ? (['worker'] as const) : []),
  ];
}
