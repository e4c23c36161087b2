import type * as z from 'zod';
import type { OpsContext } from '../core/types.ts';
import { listAll } from './list.ts';
import { clusterSettings } from './login.ts';
import { controllerSchema, nodeSchema, podSchema } from './objects.ts';
import type { Controller, Named, NodeObject, Pod } from './objects.ts';

const CONTROLLER_PATHS = {
  Deployment: '/apis/apps/v1/deployments',
  StatefulSet: '/apis/apps/v1/statefulsets',
  DaemonSet: '/apis/apps/v1/daemonsets',
  CronJob: '/apis/batch/v1/cronjobs',
  Job: '/apis/batch/v1/jobs',
};

export interface WorkloadContainer {
  name: string;
  image: string;
  /** The literal value of TZ. No other variable is kept. */
  timeZone: string | undefined;
  /** TZ comes, or may come, from a ConfigMap or Secret, which cannot be read. */
  mayInheritTimeZone: boolean;
  mountsLocaltime: boolean;
}

export interface Workload {
  /** Deployment, StatefulSet, DaemonSet or CronJob, or a Job or Pod that nothing owns. */
  kind: string;
  namespace: string;
  name: string;
  /** With those of init containers. */
  images: string[];
  containers: WorkloadContainer[];
  /** The labels and annotations of Helm, Argo CD, Flux and k3s that say what deployed it. */
  labels: Record<string, string>;
  /** The kind of the object that made it, such as an operator's resource. */
  ownerKind: string | undefined;
}

export interface ClusterNode {
  name: string;
  addresses: string[];
  kubeletVersion: string;
  osImage: string;
  kernelVersion: string;
  containerRuntimeVersion: string;
}

export interface Cluster {
  name: string;
  workloads: Workload[];
  nodes: ClusterNode[];
}

export type KindedController = Controller & { kind: string };

export function hasCluster({ settings }: Pick<OpsContext, 'settings'>): boolean {
  return settings.kubernetes !== undefined;
}

/** What runs in the cluster. Call it as `context.once(readCluster)`, and only if `hasCluster`. */
export async function readCluster(context: OpsContext): Promise<Cluster> {
  const nodes = await context.once(readNodes);
  const controllers = await context.once(readControllers);
  const pods = await context.once(readPods);
  const isOwnWorkload = ({ kind, metadata }: Named & { kind: string }): boolean =>
    metadata.ownerReferences.length === 0 || (kind !== 'Job' && kind !== 'Pod');
  return {
    name: clusterSettings(context.settings).name,
    nodes: nodes.map(describeNode),
    workloads: [...controllers, ...pods.map((pod) => ({ ...pod, kind: 'Pod' }))]
      .filter(isOwnWorkload)
      .map(describeWorkload),
  };
}

export function readNodes(context: OpsContext): Promise<NodeObject[]> {
  return listAll(context, '/api/v1/nodes', nodeSchema);
}

export function readPods(context: OpsContext): Promise<Pod[]> {
  return listWatched(context, '/api/v1/pods', podSchema);
}

export async function readControllers(context: OpsContext): Promise<KindedController[]> {
  const lists: KindedController[][] = [];
  for (const [kind, path] of Object.entries(CONTROLLER_PATHS))
    lists.push((await listWatched(context, path, controllerSchema)).map((controller) => ({ ...controller, kind })));
  return lists.flat();
}

/** A kind's objects, less those in ignored namespaces. */
export async function listWatched<Item extends Named>(
  context: OpsContext,
  path: string,
  item: z.ZodType<Item>,
  filter?: Record<string, string>,
): Promise<Item[]> {
  const ignored = clusterSettings(context.settings).ignore_namespaces;
  return (await listAll(context, path, item, filter)).filter(({ metadata }) => !ignored.includes(metadata.namespace));
}

function describeNode({ metadata, status: { addresses, nodeInfo } }: NodeObject): ClusterNode {
  return {
    name: metadata.name,
    addresses: addresses.map(({ address }) => address),
    kubeletVersion: nodeInfo.kubeletVersion ?? '',
    osImage: nodeInfo.osImage ?? '',
    kernelVersion: nodeInfo.kernelVersion ?? '',
    containerRuntimeVersion: nodeInfo.containerRuntimeVersion ?? '',
  };
}

function describeWorkload({ kind, metadata, spec }: (Controller | Pod) & { kind: string }): Workload {
  const pod = 'containers' in spec ? spec : (spec.template ?? spec.jobTemplate?.spec.template)?.spec;
  const { containers = [], initContainers = [] } = pod ?? {};
  return {
    kind,
    namespace: metadata.namespace,
    name: metadata.name,
    images: [...new Set([...containers, ...initContainers].map(({ image }) => image))],
    containers,
    labels: { ...metadata.annotations, ...metadata.labels },
    ownerKind: metadata.ownerReferences[0]?.kind,
  };
}
