import { ignoreTest } from '../core/ignore.ts';
import type { OpsSettings } from '../core/settings.ts';
import type { OpsAgent, Source } from '../core/types.ts';
import { staleCardsSource } from '../docs/stale-cards.ts';
import { kubernetesSources } from '../kubernetes/sources.ts';
import { ciSource } from './ci.ts';
import { edgeSource } from './edge.ts';
import { gatewaysSource } from './gateways.ts';
import { factAgeSource, hostSources } from './hosts.ts';
import { jobsSource } from './jobs.ts';
import { kubescapeSummarySource } from './kubescape.ts';
import { logsSource } from './logs.ts';
import { proxmoxSource } from './proxmox.ts';
import { scriptSources } from './scripts.ts';

function sources(settings: OpsSettings): Source[] {
  const { skip, ignore } = settings.digest;
  return [
    factAgeSource,
    ...hostSources,
    proxmoxSource,
    ...kubernetesSources,
    logsSource,
    edgeSource,
    ciSource,
    kubescapeSummarySource,
    jobsSource,
    staleCardsSource,
    gatewaysSource,
    ...scriptSources(settings),
  ].map((source) => (skip.includes(source.name) ? { ...source, isConfigured: () => false } : ignoring(ignore, source)));
}

/** Leaves out findings by their subject. A source's failures always show. */
function ignoring(patterns: string[], source: Source): Source {
  const isIgnored = ignoreTest(patterns);
  return {
    ...source,
    async collect(context) {
      const collected = await source.collect(context);
      const found = collected.found.filter(({ subject }) => !isIgnored(subject));
      return { ...collected, found };
    },
  };
}

export const digestAgent: OpsAgent = {
  name: 'digest',
  summary: 'Gather what needs attention into one report.',
  schedule: '30 5 * * *',
  reports: [{ name: 'digest', title: 'Daily digest', sources }],
};
