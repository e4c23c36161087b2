import type { CronStatus, OpsFindings } from '@agent-cpr/client';
import type { Registry } from 'prom-client';
import { gaugesOf, secondsOf, type Sample } from './gauges.ts';
import type { LabelValues } from './labels.ts';

const SEVERITIES = ['critical', 'warning', 'info'];

export function addStatusGauges(registry: Registry, status: () => CronStatus | undefined): void {
  const gauge = gaugesOf(registry, status);
  const single = (name: string, help: string, value: (status: CronStatus) => Sample[1]): void =>
    gauge(name, help, [], (known) => [[{}, value(known)]]);
  single('scheduler_ready', 'Whether jobs will fire.', ({ will_fire }) => will_fire);
  single('halted', 'Whether the mesh is halted.', ({ halt }) => halt !== null);
  single('workers_live', 'Workers that are heard.', ({ workers }) => workers.filter(({ live }) => live).length);
  single('spend_today_dollars', 'What jobs have spent since midnight UTC.', ({ spend }) => spend.usd);
  single('spend_limit_dollars', 'What all jobs together may spend in a day.', ({ spend }) => spend.limit_usd);
  single('spend_unknown_runs', "Today's runs that called a model and gave no cost.", ({ spend }) => spend.unknown_runs);
}

export function addFindingGauges(registry: Registry, found: () => OpsFindings | undefined, names: LabelValues): void {
  const gauge = gaugesOf(registry, found);
  const shown = ({ sources }: OpsFindings): OpsFindings['sources'] => sources.filter(({ source }) => names.has(source));
  gauge('findings', "The ops crew's findings that are not acknowledged.", ['source', 'severity'], (known) =>
    shown(known).flatMap(({ source }) => {
      const open = known.findings.filter((finding) => finding.source === source && !finding.ack);
      return SEVERITIES.map((severity): Sample => [
        { source, severity },
        open.filter((finding) => finding.severity === severity).length,
      ]);
    }),
  );
  gauge('findings_checked_timestamp_seconds', 'When a source of findings last ran.', ['source'], (known) =>
    shown(known).map(({ source, at }) => [{ source }, secondsOf(at)]),
  );
}
