import { existsSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { MESH_FORMAT, meshSchema, readVersioned, userKeyFrom, type Mesh } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { MeshError, messageOf, nameSchema, ROLE_NAMES, systemCodeOf, type Role } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Member } from './host-config.ts';

const AGAIN = 'Copy it again, whole. `cpr invite NAME` on the host that made the mesh writes it anew.';

/** What a joined host remembers of its mesh. */
export interface Membership {
  mesh: string;
  revision: number;
  servers: string[];
  /** Those of this host's identity. */
  roles?: Role[];
}

/** All that another host needs. It holds secrets. */
export interface Invitation extends Omit<Membership, 'roles'>, Member {
  seed: string;
  ca?: string;
  members: Member[];
  /** For a host whose orchestrator stands by. */
  orchestrator?: { name: string; seed: string };
  /** For a host that runs one of the cluster's servers. */
  server?: { name: string; cert: string; key: string; record: Mesh };
}

const membershipSchema = (): z.ZodType<Membership> =>
  z.object({
    mesh: z.string().max(64),
    revision: z.int(),
    servers: z.array(z.string().regex(/^(nats|tls):\/\/[\w.:[\]-]+:\d+$/)).min(1),
    roles: z.array(z.enum(ROLE_NAMES)).optional(),
  });

function invitationSchema(): z.ZodType<Invitation> {
  const member = z.object({ name: nameSchema, roles: z.array(z.enum(ROLE_NAMES)).min(1) });
  const pem = z.string().startsWith('-----BEGIN ');
  const seed = z.string().refine((text) => userKeyFrom(text) !== undefined);
  const server = z
    .object({ name: nameSchema, cert: pem, key: pem, record: meshSchema() })
    .refine(({ name, record }) => record.servers.some((listed) => listed.name === name));
  return member
    .extend({
      seed,
      orchestrator: z.object({ name: nameSchema, seed }).optional(),
      ca: pem.optional(),
      members: z.array(member),
      server: server.optional(),
    })
    .and(membershipSchema());
}

export async function readInvitation(path: string): Promise<Invitation> {
  const invitation = await readVersioned(path, invitationSchema(), AGAIN);
  if (invitation) return invitation;
  throw new MeshError('usage', `There is no invitation at ${path}.`, {
    nextStep: 'Give the path of the file NAME.invite, which `cpr invite NAME` writes on the host that made the mesh.',
  });
}

/** Throws unless the path is free, or holds an earlier invitation of the same identity. */
export async function requireRoomFor(path: string, mesh: string, name: string): Promise<void> {
  if (!existsSync(path)) return;
  const earlier = await readInvitation(path).catch(() => undefined);
  if (earlier?.mesh !== mesh || earlier.name !== name)
    throw new MeshError('usage', `${path} exists, and is not ${name}'s invitation to this mesh.`, {
      nextStep: 'Move it away, or name another file with --out.',
    });
}

export async function writeVersioned(path: string, value: Invitation | Membership): Promise<void> {
  try {
    if (existsSync(path)) await chmod(path, 0o600);
    await writeAtomically(path, `${JSON.stringify({ format: MESH_FORMAT, ...value }, null, 2)}\n`);
  } catch (error) {
    throw new MeshError('failed', `Cannot write ${path} (${systemCodeOf(error) ?? messageOf(error)}).`, {
      nextStep: 'Check that folder, then run the command again.',
    });
  }
}

export function readMembership(path: string): Promise<Membership | undefined> {
  return readVersioned(path, membershipSchema(), 'Remove it, and join again.');
}
