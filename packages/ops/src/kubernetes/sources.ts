import type { Found, OpsContext, Source } from '../core/types.ts';
import { checkAccess } from './access.ts';
import { hasCluster, listWatched, readControllers, readNodes, readPods } from './cluster.ts';
import { judgeClaims } from './health/claims.ts';
import { judgeEvents } from './health/events.ts';
import { judgeNode } from './health/nodes.ts';
import type { Policy } from './health/policy.ts';
import { subjectsFrom } from './health/subjects.ts';
import { judgeWorkloads, type Workloads } from './health/workloads.ts';
import { clusterSettings } from './login.ts';
import { claimSchema, eventSchema, namedSchema } from './objects.ts';

async function readWorkloads(context: OpsContext): Promise<Workloads> {
  const controllers = await context.once(readControllers);
  const pods = await context.once(readPods);
  const subjectOf = subjectsFrom({
    Pod: pods,
    ReplicaSet: await listWatched(context, '/apis/apps/v1/replicasets', namedSchema),
    Job: controllers.filter(({ kind }) => kind === 'Job'),
  });
  return { controllers, pods, subjectOf };
}

function healthSource(name: string, find: (context: OpsContext, policy: Policy) => Promise<Found[]>): Source {
  return {
    name,
    isConfigured: hasCluster,
    collect: async (context) => ({
      found: await find(context, { ...clusterSettings(context.settings), nowMs: context.nowMs }),
    }),
  };
}

/** The digest's sources on the cluster. Each kind that they list must be granted in examples/kubernetes-reader.yaml. */
export const kubernetesSources: Source[] = [
  healthSource('kubernetes-nodes', async (context) => (await context.once(readNodes)).flatMap(judgeNode)),
  healthSource('kubernetes-workloads', async (context, policy) => {
    const workloads = await context.once(readWorkloads);
    const claims = await listWatched(context, '/api/v1/persistentvolumeclaims', claimSchema);
    return [...judgeWorkloads(workloads, policy), ...judgeClaims(claims, workloads.pods, policy)];
  }),
  healthSource('kubernetes-events', async (context, policy) => {
    const events = await listWatched(context, '/api/v1/events', eventSchema, { fieldSelector: 'type=Warning' });
    return judgeEvents(events, (await context.once(readWorkloads)).subjectOf, policy);
  }),
  { name: 'kubernetes-access', isConfigured: hasCluster, collect: checkAccess },
];
