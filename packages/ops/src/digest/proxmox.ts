import type { Found } from '../core/types.ts';
import { percentUsed, type ProxmoxResource } from '../facts/schema.ts';
import { fullness, type Thresholds } from './fullness.ts';
import { partSource } from './hosts.ts';

interface View {
  host: string;
  atMs: number;
  value: ProxmoxResource[];
}

function judge(resource: ProxmoxResource, place: string, thresholds: Thresholds): Found[] {
  const { type, name = '', vmid = 0, status, used_bytes = 0, size_bytes = 0 } = resource;
  const message = `Its status is ${status}.`;
  const subject = { node: place, storage: `${place}/${name}`, qemu: `${place}/${vmid}`, lxc: `${place}/${vmid}` }[type];
  const percent = size_bytes > 0 ? percentUsed(used_bytes, Math.max(0, size_bytes - used_bytes)) : 0;
  const full = fullness('storage-full', subject, 'space is', percent, thresholds);
  if (type === 'node')
    return status === 'online' ? [] : [{ rule: 'node-down', subject, severity: 'critical', message }];
  if (type === 'storage')
    return status === 'available' ? full : [{ rule: 'storage-down', subject, severity: 'warning', message }];
  if (resource.is_template) return [];
  // A VM's own disk use is not known to its host.
  if (status === 'running') return type === 'lxc' ? full : [];
  const severity = status === 'stopped' ? 'info' : 'warning';
  return [{ rule: 'guest-down', subject, severity, message: `The status of ${name || 'this guest'} is ${status}.` }];
}

/** Each node reports its whole cluster, so the newest view of a cluster speaks for it. */
export function proxmoxFindings(views: View[], thresholds: Thresholds): Found[] {
  const newest = new Map<string, View & { nodes: string[] }>();
  for (const view of views) {
    const nodes = [...new Set(view.value.map(({ node }) => node))].sort();
    // Hosts that stand alone may all call their node pve.
    const cluster = nodes.length > 1 ? nodes.join(' ') : view.host;
    if (view.atMs > (newest.get(cluster)?.atMs ?? -Infinity)) newest.set(cluster, { ...view, nodes });
  }
  return [...newest.values()].flatMap(({ host, value, nodes }) => {
    const lost = new Set(
      value.flatMap(({ type, node, status }) => (type === 'node' && status !== 'online' ? node : [])),
    );
    const placeOf = ({ node, is_shared }: ProxmoxResource): string =>
      nodes.length === 1 ? host : is_shared ? (nodes[0] ?? node) : node;
    return value
      .filter(({ type, node }) => type === 'node' || !lost.has(node))
      .flatMap((resource) => judge(resource, placeOf(resource), thresholds))
      .map((found) => ({ ...found, scope: host }));
  });
}

export const proxmoxSource = partSource('proxmox', 'proxmox', (hosts, { digest }) =>
  proxmoxFindings(hosts, digest.disks),
);
