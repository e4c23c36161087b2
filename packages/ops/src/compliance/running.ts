import { formatDuration, MeshError } from '@agent-cpr/protocol';
import type { Collected, Found, OpsContext } from '../core/types.ts';
import { loadFacts, partOf, staleHosts, type PartByHost } from '../facts/load.ts';
import type { Container, PartName } from '../facts/schema.ts';
import { readCluster, type Workload } from '../kubernetes/cluster.ts';
import { placeOf, type Definition, type Definitions } from './definitions.ts';
import { ignoreTest } from './ignore.ts';
import { hasRepos, readDefinitions } from './inventory.ts';
import type { Breach } from './rules.ts';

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
export async function definitionsIfReadable(context: OpsContext): Promise<Definitions | undefined> {
  return hasRepos(context) ? context.once(readDefinitions).catch(() => undefined) : undefined;
}

const placed = (breaches: Breach[], subject: string, scope: string, matches?: Definition[]): Found[] =>
  breaches.map((breach) => ({ ...breach, subject, scope, data: { ...breach.data, ...placeOf(matches) } }));

export async function judgeContainers(
  context: OpsContext,
  definitions: Definitions | undefined,
  rule: (container: Container, matches: Definition[]) => Breach[],
): Promise<Required<Pick<Collected, 'found' | 'failures'>>> {
  const { hosts, failures } = await hostsWith(context, 'containers');
  const isIgnored = ignoreTest(context.settings.compliance.ignore);
  const found = hosts.flatMap(({ host, value }) =>
    value.flatMap((container) => {
      const subject = `${host}/${container.name}`;
      if (STOPPED_STATES.includes(container.state) || isIgnored(subject)) return [];
      const matches = definitions?.ofContainer(host, container) ?? [];
      return placed(rule(container, matches), subject, host, matches);
    }),
  );
  return { found, failures };
}

export async function judgeWorkloads(
  context: OpsContext,
  definitions: Definitions | undefined,
  rule: (workload: Workload) => Breach[],
): Promise<Collected> {
  const { name, workloads } = await context.once(readCluster);
  const isIgnored = ignoreTest(context.settings.compliance.ignore);
  const found = workloads.flatMap((workload) => {
    const subject = [name, workload.namespace, workload.kind, workload.name].join('/');
    return isIgnored(subject) ? [] : placed(rule(workload), subject, name, definitions?.ofWorkload(workload));
  });
  return { found };
}
