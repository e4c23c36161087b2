import type { OpsSettings } from '../core/settings.ts';
import type { OpsAgent, Source } from '../core/types.ts';
import { staleCardsSource } from '../docs/stale-cards.ts';
import { kubernetesSources } from '../kubernetes/sources.ts';
import { ciSource } from './ci.ts';
import { edgeSource } from './edge.ts';
import { gatewaysSource } from './gateways.ts';
import { containersSource, disksSource, factAgeSource, unitsSource } from './hosts.ts';
import { ignoring } from './ignore.ts';
import { jobsSource } from './jobs.ts';
import { kubescapeSummarySource } from './kubescape.ts';
import { logsSource } from './logs.ts';
import { proxmoxSource } from './proxmox.ts';
import { scriptSources } from './scripts.ts';

function sources(settings: OpsSettings): Source[] {
  const skipped: string[] = settings.digest.skip;
  return [
    ...[factAgeSource, disksSource, unitsSource, containersSource, proxmoxSource, ...kubernetesSources],
    ...[logsSource, edgeSource, ciSource, kubescapeSummarySource, jobsSource, staleCardsSource, gatewaysSource],
    ...scriptSources(settings),
  ].map((source) =>
    skipped.includes(source.name) ? { ...source, isConfigured: () => false } : ignoring(settings.digest.ignore, source),
  );
}

export const digestAgent: OpsAgent = {
  name: 'digest',
  summary: 'Gather what needs attention into one report.',
  schedule: '30 5 * * *',
  reports: [{ name: 'digest', title: 'Daily digest', sources }],
};
