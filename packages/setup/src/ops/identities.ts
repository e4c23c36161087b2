import { FACTS_IDENTITY_PREFIX } from '@agent-cpr/calls';
import { membersOf, meshFiles, type Config, type Mesh } from '@agent-cpr/config';
import { GATE_KINDS } from '@agent-cpr/gates';
import { OPS_AGENTS, type OpsSettings } from '@agent-cpr/ops';
import { isName, MeshError } from '@agent-cpr/protocol';
import type { Verdict } from '../mesh/probe.ts';
import { reloadAndTry, reloadServer } from '../mesh/reload.ts';
import { requireMesh, saveMesh, serverConfigOf, withMeshLock, withOwnIdentity } from '../mesh/store.ts';

export interface CrewIdentity {
  name: string;
  role: 'ops' | 'gate';
}

export const factsIdentityOf = (host: string): string => FACTS_IDENTITY_PREFIX + host;

export function gatesNamedIn({ gates }: OpsSettings): string[] {
  return [...new Set(GATE_KINDS.flatMap((kind) => gates[kind] ?? []))];
}

export function crewIdentities(host: string, gates: readonly string[]): CrewIdentity[] {
  return [
    ...[factsIdentityOf(host), ...OPS_AGENTS.map(({ name }) => name)].map((name) => ({ name, role: 'ops' as const })),
    ...[...new Set(gates)].map((name) => ({ name, role: 'gate' as const })),
  ];
}

export function hasIdentity(mesh: Mesh | undefined, { name, role }: CrewIdentity): boolean {
  return mesh !== undefined && membersOf(mesh).some((member) => member.name === name && member.roles.includes(role));
}

/** Throws when a name is too long, or would stand for two roles. */
export function requireFreeNames(mesh: Mesh | undefined, wanted: readonly CrewIdentity[]): void {
  for (const { name, role } of wanted) {
    if (!isName(name))
      throw new MeshError('config', `${name} is too long for an identity.`, { nextStep: "Shorten this host's name." });
    const known = mesh && membersOf(mesh).find((member) => member.name === name);
    const other = (known?.roles ?? wanted.flatMap((one) => (one.name === name ? one.role : []))).find(
      (held) => held !== role,
    );
    if (other)
      throw new MeshError('config', `${name} needs the role ${role}, but that name is for the role ${other}.`, {
        nextStep: known
          ? `Free the name with \`cpr revoke ${name}\`, or name a gate otherwise.`
          : 'Name the gate otherwise.',
      });
  }
}

/** Makes the keys that are missing, has the server reload, and tries the newest key on each server. */
export function admitIdentities(
  config: Config,
  wanted: readonly CrewIdentity[],
  timeoutMs?: number,
): Promise<{ mesh: Mesh; logins: Verdict[] }> {
  const files = meshFiles(config);
  return withMeshLock(files, async () => {
    let changed = await requireMesh(files);
    requireFreeNames(changed, wanted);
    // Those of `cpr up` would be dropped by a later `cpr init`, and the jobs would outlive them.
    for (const { name, role } of wanted)
      changed = await withOwnIdentity(files, changed, { name, roles: [role], origin: 'init' });
    const mesh = await saveMesh(config, changed);
    const newest = membersOf(mesh).findLast(
      ({ name, origin }) => origin === 'init' && wanted.some((one) => one.name === name),
    );
    if (newest)
      return {
        mesh,
        logins: await reloadAndTry(config, mesh, { nkey: files.key(newest.name), wanted: 'accepted', timeoutMs }),
      };
    await reloadServer(serverConfigOf(config, mesh.made_by));
    return { mesh, logins: [] };
  });
}
