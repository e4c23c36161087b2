import { repositoryOf, shortHost, versionIn, type Instance, type Lab } from './lab.ts';
import type { Statement } from './statements.ts';

const LISTED_MAX = 5;

function listed(values: (string | number)[]): string {
  const all = [...new Set(values.map(String))].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  return all.slice(0, LISTED_MAX).join(', ') + (all.length > LISTED_MAX ? ' and others' : '');
}

/** 16 agrees with 16.2, either way round. */
function agree(one: string, other: string): boolean {
  const theirs = other.split('.').map(Number);
  return one.split('.').every((part, index) => index >= theirs.length || Number(part) === theirs[index]);
}

/** The versions that run, if each is known and none is the one stated. */
function otherVersions(stated: string | undefined, instances: Instance[] = []): string | undefined {
  if (stated === undefined || instances.length === 0) return undefined;
  const others = instances.flatMap(({ version }) => (version === undefined || agree(stated, version) ? [] : version));
  return others.length === instances.length ? listed(others) : undefined;
}

const RULES: Record<Statement['kind'], (statement: Statement, lab: Lab) => string | undefined> = {
  version({ name, value }, lab) {
    const running = otherVersions(value, lab.byName.get(name));
    return running && `${name} is at version ${value}, but it runs ${running}`;
  },
  image({ name, value }, lab) {
    const running = otherVersions(versionIn(value), lab.byRepository.get(repositoryOf(name)));
    return running && `the image is ${name}:${value}, but it runs ${running}`;
  },
  port({ name, value }, lab) {
    const instances = lab.byName.get(name) ?? [];
    if (instances.length === 0 || instances.some(({ ports }) => ports?.includes(Number(value)) ?? true))
      return undefined;
    return `${name} is on port ${value}, but its ports are ${listed(instances.flatMap(({ ports }) => ports ?? []))}`;
  },
  host({ name, value }, lab) {
    const host = shortHost(value);
    const places = (lab.byName.get(name) ?? []).flatMap(({ hosts }) => hosts);
    const nodes = lab.nodeOfGuest.get(name) ?? [];
    if (places.includes(host) || nodes.includes(host)) return undefined;
    if (lab.retiredHosts.has(host)) return `${name} runs on ${host}, but that host is retired`;
    // A container may well be inside one of a Proxmox node's guests.
    const elsewhere = lab.proxmoxNodes.has(host) ? nodes : lab.dockerHosts.has(host) ? places : [];
    return elsewhere.length > 0 ? `${name} runs on ${host}, but it is on ${listed(elsewhere)}` : undefined;
  },
};

/** What the statement says and what is so. Undefined when the facts agree with it, or do not settle it. */
export function contradictionOf(statement: Statement, lab: Lab): string | undefined {
  return RULES[statement.kind](statement, lab);
}
