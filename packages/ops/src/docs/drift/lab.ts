import type { HostFacts } from '../../facts/schema.ts';
import type { Cluster } from '../../kubernetes/cluster.ts';

/** As names of containers they are common, and in a sentence they seldom mean that container. */
const COMMON_WORDS = /^(app|api|web|www|db|database|server|service|proxy|cache|worker|agent|backend|frontend|main|it)$/;

/** One running copy of something. What is undefined is not known. */
export interface Instance {
  version?: string;
  ports?: number[];
  /** Its host; for a workload, each node of its cluster. */
  hosts: string[];
}

export interface Lab {
  byName: Map<string, Instance[]>;
  byRepository: Map<string, Instance[]>;
  /** Hosts whose containers or guests are known, so that one's absence means something. */
  dockerHosts: Set<string>;
  nodeOfGuest: Map<string, string[]>;
  proxmoxNodes: Set<string>;
  retiredHosts: Set<string>;
}

export const shortHost = (host: string): string => host.toLowerCase().split('.')[0] ?? '';
export const versionIn = (text: string | undefined): string | undefined =>
  /^v?(\d+(?:\.\d+)*)(?:$|[-+_])/.exec(text ?? '')?.[1];
export const repositoryOf = (name: string): string =>
  name.toLowerCase().replace(/^((index\.|registry-1\.)?docker\.io\/)?(library\/)?/, '');

function add<Value>(map: Map<string, Value[]>, key: string, value: Value): void {
  const values = map.get(key) ?? [];
  values.push(value);
  map.set(key, values);
}

export function labOf(hosts: HostFacts[], cluster: Cluster | undefined, retired: string[]): Lab {
  const lab: Lab = {
    byName: new Map(),
    byRepository: new Map(),
    dockerHosts: new Set(),
    nodeOfGuest: new Map(),
    proxmoxNodes: new Set(),
    retiredHosts: new Set(retired.map(shortHost)),
  };
  for (const facts of hosts) addHost(lab, facts);
  const nodes = cluster?.nodes ?? [];
  const nodeNames = nodes.map(({ name }) => shortHost(name));
  for (const { name, images } of cluster?.workloads ?? [])
    for (const image of images) addImage(lab, image, [name], { hosts: nodeNames });
  for (const { name, kubeletVersion } of nodes)
    for (const product of ['kubernetes', 'k8s', ...(kubeletVersion.includes('k3s') ? ['k3s'] : [])])
      add(lab.byName, product, { version: versionIn(kubeletVersion), hosts: [shortHost(name)] });
  return lab;
}

function addHost(lab: Lab, { host, docker, containers, proxmox }: HostFacts): void {
  const hosts = [shortHost(host)];
  if (containers) lab.dockerHosts.add(shortHost(host));
  if (docker) add(lab.byName, 'docker', { version: versionIn(docker.version), hosts });
  for (const { name, image, version, state, ports, compose } of containers ?? []) {
    if (state !== 'running' && state !== 'restarting') continue;
    const both = ports.length > 0 ? ports.flatMap(({ port, host_port }) => [port, host_port]) : undefined;
    addImage(lab, image, [name, compose?.service ?? name], { hosts, ports: both, version: versionIn(version) });
  }
  for (const { type, node, name, is_template } of proxmox ?? []) {
    lab.proxmoxNodes.add(shortHost(node));
    if (name && !is_template && type !== 'storage') add(lab.nodeOfGuest, name.toLowerCase(), shortHost(node));
  }
}

function addImage(lab: Lab, image: string, names: string[], known: Instance): void {
  const [, name = '', tag] = /^(.*?)(?::(\w[\w.-]*))?(?:@.*)?$/s.exec(image) ?? [];
  const repository = repositoryOf(name);
  const product = repository.split('/').at(-1) ?? '';
  // The tag comes first: a version label is often left over from the base image.
  const instance = { ...known, version: versionIn(tag) ?? known.version };
  add(lab.byRepository, repository, instance);
  for (const called of new Set([product, ...names.map((one) => one.toLowerCase())]))
    if (!COMMON_WORDS.test(called))
      add(lab.byName, called, called === product ? instance : { ...instance, version: undefined });
}
