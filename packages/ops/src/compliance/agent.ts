import { MeshError } from '@agent-cpr/protocol';
import type { Collected, OpsAgent, OpsContext, Report, Source } from '../core/types.ts';
import { hasCluster } from '../kubernetes/cluster.ts';
import { hasRepos, INVENTORY_TIMEOUT_MS, readDefinitions } from './inventory.ts';
import { checkRepos } from './repos.ts';
import * as rules from './rules.ts';
import { definitionsIfReadable, hostsWith, judgeContainers, judgeWorkloads } from './running.ts';
import { commonestZone, spelledZone, zoneTest } from './zones.ts';

async function zonePolicy(context: OpsContext): Promise<rules.ZonePolicy> {
  const typed =
    context.settings.compliance.timezone ??
    commonestZone((await hostsWith(context, 'timezone')).hosts.map(({ value }) => value));
  if (typed === undefined)
    throw new MeshError('config', "No host's facts have a time zone.", { nextStep: 'Set compliance.timezone.' });
  const zone = spelledZone(typed);
  return { zone, isWanted: zoneTest(zone) };
}

async function hostZones(context: OpsContext): Promise<Collected> {
  const { hosts, failures } = await hostsWith(context, 'timezone');
  const policy = await zonePolicy(context);
  const containers = await judgeContainers(context, await definitionsIfReadable(context), (container) =>
    rules.containerZone(container, policy),
  );
  const found = hosts.flatMap(({ host, value }) =>
    rules.hostZone(value, policy).map((breach) => ({ ...breach, subject: host, scope: host })),
  );
  return { found: [...found, ...containers.found], failures: [...failures, ...containers.failures] };
}

async function clusterZones(context: OpsContext): Promise<Collected> {
  const policy = await zonePolicy(context);
  return judgeWorkloads(context, await definitionsIfReadable(context), ({ containers }) =>
    containers.flatMap((container) => rules.workloadZone(container, policy)),
  );
}

async function logging(context: OpsContext): Promise<Collected> {
  return judgeContainers(context, await definitionsIfReadable(context), (container) =>
    rules.containerLogging(container, context.settings.compliance.log_drivers),
  );
}

async function containerOrigins(context: OpsContext): Promise<Collected> {
  return judgeContainers(context, await context.once(readDefinitions), rules.containerOrigin);
}

async function workloadOrigins(context: OpsContext): Promise<Collected> {
  const definitions = await context.once(readDefinitions);
  return judgeWorkloads(context, definitions, (workload) => rules.workloadOrigin(workload, definitions));
}

const source = (name: string, collect: Source['collect'], ...needs: ((context: OpsContext) => boolean)[]): Source => ({
  name,
  collect,
  isConfigured: (context) => needs.every((need) => need(context)),
  // Longer than the forge gets, so that a slow one fails only what depends on it.
  timeoutMs: INVENTORY_TIMEOUT_MS + 120_000,
});

const report = (name: string, title: string, ...sources: Source[]): Report => ({ name, title, sources: () => sources });

export const complianceAgent: OpsAgent = {
  name: 'compliance',
  summary: 'Check time zones, logging, provenance and repos.',
  schedule: '20 5 * * *',
  reports: [
    report(
      'timezone',
      'Time zones',
      source('timezone', hostZones),
      source('cluster-timezone', clusterZones, hasCluster),
    ),
    report('logging', 'Logging', source('logging', logging)),
    report(
      'provenance',
      'Provenance',
      source('provenance', containerOrigins, hasRepos),
      source('cluster-provenance', workloadOrigins, hasRepos, hasCluster),
    ),
    report('repos', 'Repo inventory', source('repos', checkRepos, hasRepos)),
  ],
};
