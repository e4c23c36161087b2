import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';

export const FACTS_VERSION = 1;
export const PROXMOX_TYPES = ['node', 'qemu', 'lxc', 'storage'] as const;
const TEXT_CHARS_MAX = 1000;
const ROWS_MAX = 5000;

const text = z.string().max(TEXT_CHARS_MAX);
const amount = z.number().nonnegative();
const port = z.int().min(0).max(65_535);
const rows = <Row>(row: z.ZodType<Row>): z.ZodArray<z.ZodType<Row>> => z.array(row).max(ROWS_MAX);

const containerSchema = z.object({
  name: text,
  /** As it was typed, such as redis:7.0. */
  image: text,
  /** From the image's label org.opencontainers.image.version. */
  version: text.optional(),
  /** Such as running, restarting or exited. */
  state: text,
  health: text.optional(),
  exit_code: z.int().optional(),
  was_oom_killed: z.boolean().optional(),
  restart_policy: text.optional(),
  /** Its TZ variable. A mount on /etc/localtime is in `mounts`. */
  timezone: text.optional(),
  log_driver: text.optional(),
  log_max_size: text.optional(),
  network_mode: text.optional(),
  networks: rows(text).default([]),
  /** The published ones. */
  ports: rows(z.object({ port, protocol: text, host_address: text, host_port: port })).default([]),
  mounts: rows(z.object({ source: text, destination: text })).default([]),
  /** Absent when Compose did not start it. */
  compose: z
    .object({
      project: text,
      service: text.optional(),
      working_dir: text.optional(),
      config_files: rows(text).default([]),
    })
    .optional(),
});

/** A node, a guest (qemu or lxc) or a storage. Each node of a cluster lists the whole cluster. */
const proxmoxSchema = z.object({
  type: z.enum(PROXMOX_TYPES),
  node: text,
  /** Of a guest or a storage. */
  name: text.optional(),
  vmid: z.int().optional(),
  status: text,
  is_template: z.boolean().optional(),
  is_shared: z.boolean().optional(),
  used_bytes: amount.optional(),
  size_bytes: amount.optional(),
});

export const partSchemas = {
  timezone: text,
  /** Those that listen. */
  ports: rows(z.object({ protocol: text, address: text, port })),
  mounts: rows(z.object({ path: text, source: text, type: text, is_read_only: z.boolean() })),
  disks: rows(
    z.object({
      path: text,
      used_bytes: amount,
      /** To users other than root. */
      free_bytes: amount,
      used_inodes: amount.optional(),
      free_inodes: amount.optional(),
    }),
  ),
  failed_units: rows(text),
  /** The daemon. */
  docker: z.object({ version: text.optional(), log_driver: text.optional() }),
  containers: rows(containerSchema),
  proxmox: rows(proxmoxSchema),
};

export type PartName = keyof typeof partSchemas;
export type Parts = { [Name in PartName]: z.output<(typeof partSchemas)[Name]> };
export const PART_NAMES = Object.keys(partSchemas) as PartName[];

export const headSchema = z.object({
  version: z.literal(FACTS_VERSION, `must be ${FACTS_VERSION}`),
  host: nameSchema,
  collected_at: z.iso.datetime({ offset: true }),
  /** Why a part could not be collected, by its name. A part that is neither given nor named here does not apply. */
  failed: z.record(text, text).default({}),
});

export type HostFacts = z.output<typeof headSchema> & Partial<Parts>;
export type Container = Parts['containers'][number];
export type Disk = Parts['disks'][number];
export type ProxmoxResource = Parts['proxmox'][number];

/** As df counts it: what is kept for root is neither used nor free. */
export function percentUsed(used: number, free: number): number {
  return used > 0 ? (100 * used) / (used + free) : 0;
}
