import { isNewerFormat, readText } from '@agent-cpr/files';
import { checkShape, MeshError, nameSchema, parseJson, ROLE_NAMES, type Role } from '@agent-cpr/protocol';
import * as z from 'zod';

export const MESH_FORMAT = 1;
export const MESH_BYTES_MAX = 4 * 1024 * 1024;

export interface MeshServer {
  name: string;
  /** What clients dial. */
  address: string;
  listen: string;
  port: number;
  /** The identity whose invitation carries this server's config. */
  host?: string;
}

export interface Identity {
  name: string;
  roles: Role[];
  public_key: string;
  origin: 'init' | 'invite' | 'up' | 'practice';
  /** For an invited host's orchestrator, that host. They are revoked together. */
  standby_of?: string;
  revoked_at?: string;
}

/** What mesh.json holds. None of it is secret. */
export interface Mesh {
  id: string;
  /** Grows with each change, so that an old invitation cannot bring back a revoked key. */
  revision: number;
  made_by: 'init' | 'up';
  guest: boolean;
  tls: boolean;
  /** The first runs on the host that keeps this record. */
  servers: MeshServer[];
  identities: Identity[];
}

// These are functions so that a program which reads no mesh builds no schema.
const hostSchema = (): z.ZodString => z.string().regex(/^[\w.:-]{1,253}$/);

export const meshSchema = (): z.ZodType<Mesh> =>
  z.object({
    id: z.string().regex(/^[\w-]{1,64}$/),
    revision: z.int().nonnegative(),
    made_by: z.enum(['init', 'up']),
    guest: z.boolean(),
    tls: z.boolean(),
    servers: z
      .array(
        z.object({
          name: nameSchema,
          address: hostSchema(),
          listen: hostSchema(),
          port: z.int().min(1).max(65_535),
          host: nameSchema.optional(),
        }),
      )
      .min(1),
    identities: z.array(
      z.object({
        name: nameSchema,
        roles: z.array(z.enum(ROLE_NAMES)).min(1),
        public_key: z.string().regex(/^U[A-Z2-7]{55}$/),
        origin: z.enum(['init', 'invite', 'up', 'practice']),
        standby_of: nameSchema.optional(),
        revoked_at: z.string().optional(),
      }),
    ),
  });

/** Those who may log in, practice agents aside. */
export function membersOf({ identities }: Mesh): Identity[] {
  return identities.filter(({ revoked_at, origin }) => !revoked_at && origin !== 'practice');
}

export function readMesh(path: string): Promise<Mesh | undefined> {
  return readVersioned(path, meshSchema(), 'Restore it from a backup. Nothing was changed.');
}

/** Reads a JSON file with a format version. Undefined when there is none; one that cannot be used is an error. */
export async function readVersioned<Value>(
  path: string,
  schema: z.ZodType<Value>,
  ifDamaged: string,
): Promise<Value | undefined> {
  const file = await readText(path, MESH_BYTES_MAX);
  if (!file) return undefined;
  const stored = parseJson(file.text);
  if (isNewerFormat(stored, MESH_FORMAT))
    throw new MeshError('config', `${path} was written by a newer agent-cpr.`, {
      nextStep: 'Upgrade agent-cpr on this host.',
    });
  const parsed = checkShape(schema, stored);
  if (parsed.success) return parsed.data;
  throw new MeshError('config', `${path} is cut short, damaged or another kind of file.`, { nextStep: ifDamaged });
}
