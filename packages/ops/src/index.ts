export * from './core/agents.ts';
export * from './core/settings.ts';
export type * from './core/types.ts';
export * from './facts/load.ts';
export * from './facts/schema.ts';
export type * from './facts/types.ts';
export { hasCluster, readCluster, type Cluster, type ClusterNode, type Workload } from './kubernetes/cluster.ts';
export { kubernetesSources } from './kubernetes/sources.ts';
