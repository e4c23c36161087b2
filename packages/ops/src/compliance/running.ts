import { formatDuration, MeshError } from '@agent-cpr/protocol';
import { ignoreTest } from '../core/ignore.ts';
import type { Collected, Found, OpsContext } from '../core/types.ts';
import { loadFacts, partOf, staleHosts, type PartByHost } from '../facts/load.ts';
import type { PartName } from '../facts/schema.ts';
import { readCluster } from '../kubernetes/cluster.ts';
import { placeOf, type Definition, type Definitions } from './definitions.ts';
import { hasRepos, readDefinitions } from './inventory.ts';
import type { Breach, Topic } from './topic.ts';

const STOPPED_STATES = ['created', 'exited', 'dead', 'removing'];

/** Stale facts are still judged, and are a failure too: they do not show that today is clean. */
export async function hostsWith<Name extends PartName>(context: OpsContext, name: Name): Promise<PartByHost<Name>> {
  const loaded = await loadFacts(context);
  if (loaded.hosts.length + loaded.failures.length === 0)
    throw new MeshError('not_found', 'No host has facts.', { nextStep: 'Run cpr facts push on each host.' });
  const { hosts, failures } = partOf(loaded, name);
  const age = formatDuration(context.settings.facts.max_age);
  const stale = staleHosts(loaded, context).map(({ host }) => ({
    scope: host,
    message: `The facts of ${host} are older than ${age}.`,
  }));
  const isIgnored = ignoreTest(context.settings.compliance.ignore);
  return {
    hosts: hosts.filter(({ host }) => !isIgnored(host)),
    failures: [...failures, ...stale].filter(({ scope }) => !isIgnored(scope)),
  };
}

/** For findings that only say where to fix. Provenance reports a forge that cannot be read. */
async function definitionsIfReadable(context: OpsContext): Promise<Definitions | undefined> {
  return hasRepos(context) ? context.once(readDefinitions).catch(() => undefined) : undefined;
}

const placed = (breaches: Breach[], subject: string, scope: string, matches?: Definition[]): Found[] =>
  breaches.map((breach) => ({ ...breach, subject, scope, data: { ...breach.data, ...placeOf(matches) } }));

type Judged = Required<Pick<Collected, 'found' | 'failures'>>;

/** Holds each host, and each container that runs on one, to a topic's rules. */
export async function checkHosts(context: OpsContext, topic: Topic): Promise<Collected> {
  const policy = await topic.policy?.(context);
  const parts = [await judgeHosts(context, topic, policy), await judgeContainers(context, topic, policy)];
  return { found: parts.flatMap(({ found }) => found), failures: parts.flatMap(({ failures }) => failures) };
}

async function judgeHosts(context: OpsContext, { host: rules }: Topic, policy: unknown): Promise<Judged> {
  if (!rules) return { found: [], failures: [] };
  const { hosts, failures } = await hostsWith(context, rules.part);
  const found = hosts.flatMap(({ host, value }) =>
    rules.judge(value, policy).map((breach) => ({ ...breach, subject: host, scope: host })),
  );
  return { found, failures };
}

async function judgeContainers(context: OpsContext, topic: Topic, policy: unknown): Promise<Judged> {
  if (!topic.container) return { found: [], failures: [] };
  const definitions = await definitionsIfReadable(context);
  const { hosts, failures } = await hostsWith(context, 'containers');
  const isIgnored = ignoreTest(context.settings.compliance.ignore);
  const found = hosts.flatMap(({ host, value }) =>
    value.flatMap((container) => {
      const subject = `${host}/${container.name}`;
      if (STOPPED_STATES.includes(container.state) || isIgnored(subject)) return [];
      const breaches = topic.container?.(container, policy, host) ?? [];
      return placed(breaches, subject, host, definitions?.ofContainer(host, container));
    }),
  );
  return { found, failures };
}

/** Holds each workload of the cluster to a topic's rules. */
export async function checkCluster(context: OpsContext, topic: Topic): Promise<Collected> {
  const policy = await topic.policy?.(context);
  const definitions = await definitionsIfReadable(context);
  const { name, workloads } = await context.once(readCluster);
  const isIgnored = ignoreTest(context.settings.compliance.ignore);
  const found = workloads.flatMap((workload) => {
    const subject = [name, workload.namespace, workload.kind, workload.name].join('/');
    if (isIgnored(subject)) return [];
    return placed(topic.workload?.(workload, policy) ?? [], subject, name, definitions?.ofWorkload(workload));
  });
  return { found };
}
