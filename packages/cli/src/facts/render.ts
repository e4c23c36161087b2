import { percentUsed, type HostFacts } from '@agent-cpr/ops';
import { counted } from '@agent-cpr/protocol';
import { columns, indent, oneLine, type Style } from '../style.ts';

export function summaryOf({ timezone, disks, ports, failed_units, containers, proxmox, failed }: HostFacts): string {
  const guests = proxmox?.filter(({ vmid }) => vmid !== undefined);
  const lists = { disk: disks, port: ports, 'failed unit': failed_units, container: containers, guest: guests };
  const counts = Object.entries({ ...lists, 'failed part': Object.keys(failed) }).flatMap(([noun, list]) =>
    list?.length ? counted(list.length, noun) : [],
  );
  return oneLine([timezone ?? 'no time zone', ...counts].join(', '));
}

export function failedLines({ failed }: HostFacts, style: Style): string[] {
  return Object.entries(failed).map(([part, why]) => style.yellow(oneLine(`Could not collect ${part}. ${why}`)));
}

export function factsLines(facts: HostFacts, style: Style): string[] {
  const tables: Record<string, string[][] | undefined> = {
    Host: [[facts.host, facts.timezone ?? '', facts.collected_at]],
    Ports: facts.ports?.map(({ protocol, address, port }) => [`${port}/${protocol}`, address]),
    Mounts: facts.mounts?.map(({ path, type, source, is_read_only }) => [
      path,
      type,
      is_read_only ? 'ro' : 'rw',
      source,
    ]),
    Disks: facts.disks?.map(({ path, used_bytes, free_bytes }) => [
      path,
      `${Math.round(percentUsed(used_bytes, free_bytes))}% used`,
      `${(free_bytes / 2 ** 30).toFixed(1)} GiB free`,
    ]),
    'Failed units': facts.failed_units?.map((unit) => [unit]),
    Containers: facts.containers?.map(({ name, state, health, image, log_driver, compose }) => [
      name,
      health ? `${state}, ${health}` : state,
      image,
      log_driver ?? '',
      compose ? `compose: ${compose.project}` : '',
    ]),
    Proxmox: facts.proxmox?.map(({ node, type, vmid, name, status }) => [
      node,
      `${type} ${vmid ?? ''}`,
      name ?? '',
      status,
    ]),
  };
  return [
    ...Object.entries(tables).flatMap(([title, rows]) =>
      rows?.length ? [style.bold(title), ...indent(columns(rows.map((row) => row.map(oneLine))))] : [],
    ),
    ...failedLines(facts, style),
  ];
}
