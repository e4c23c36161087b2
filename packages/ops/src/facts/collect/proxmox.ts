import * as z from 'zod';
import { PROXMOX_TYPES, type ProxmoxResource } from '../schema.ts';
import type { Shell } from './shell.ts';

const rowSchema = z.object({
  node: z.string(),
  name: z.string().optional(),
  storage: z.string().optional(),
  vmid: z.int().optional(),
  status: z.string().default('unknown'),
  template: z.number().optional(),
  shared: z.number().optional(),
  disk: z.number().optional(),
  maxdisk: z.number().optional(),
});

function proxmoxFrom(resources: unknown): ProxmoxResource[] {
  return z
    .array(z.looseObject({ type: z.string() }))
    .parse(resources)
    .flatMap((resource) => {
      const type = PROXMOX_TYPES.find((known) => known === resource.type);
      if (!type) return [];
      const { node, name, storage, vmid, status, template, shared, disk, maxdisk } = rowSchema.parse(resource);
      const flags = { is_template: template === 1, is_shared: shared === 1 };
      return { type, node, name: name ?? storage, vmid, status, ...flags, used_bytes: disk, size_bytes: maxdisk };
    });
}

export async function collectProxmox(shell: Shell): Promise<ProxmoxResource[] | undefined> {
  if (!shell.has('pvesh')) return undefined;
  return proxmoxFrom(JSON.parse(await shell.output('pvesh', 'get', '/cluster/resources', '--output-format', 'json')));
}
