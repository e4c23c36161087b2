import type { OpsAgent, OpsContext, Report, Source } from '../core/types.ts';
import { hasCluster } from '../kubernetes/cluster.ts';
import { hasRepos, INVENTORY_TIMEOUT_MS } from './inventory.ts';
import { checkRepos } from './repos.ts';
import { TOPICS } from './rules.ts';
import { checkCluster, checkHosts } from './running.ts';
import type { Topic } from './topic.ts';

type Need = (context: OpsContext) => boolean;

const source = (name: string, collect: Source['collect'], needs: Need[]): Source => ({
  name,
  collect,
  isConfigured: (context) => needs.every((need) => need(context)),
  // Longer than the forge gets, so that a slow one fails only what depends on it.
  timeoutMs: INVENTORY_TIMEOUT_MS + 120_000,
});

function reportOn(topic: Topic): Report {
  const { name, title } = topic;
  const needs = topic.needsRepos ? [hasRepos] : [];
  const sources: Source[] = [];
  if (topic.host || topic.container) sources.push(source(name, (context) => checkHosts(context, topic), needs));
  if (topic.workload)
    sources.push(source(`cluster-${name}`, (context) => checkCluster(context, topic), [...needs, hasCluster]));
  return { name, title, sources: () => sources };
}

export const complianceAgent: OpsAgent = {
  name: 'compliance',
  summary: 'Check time zones, logging, provenance and repos.',
  schedule: '20 5 * * *',
  reports: [
    ...TOPICS.map(reportOn),
    { name: 'repos', title: 'Repo inventory', sources: () => [source('repos', checkRepos, [hasRepos])] },
  ],
};
