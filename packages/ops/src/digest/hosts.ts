import { dayOf } from '@agent-cpr/protocol';
import type { OpsSettings } from '../core/settings.ts';
import type { Found, Source } from '../core/types.ts';
import { loadFacts, partOf, staleHosts, type PartByHost } from '../facts/load.ts';
import type { PartName, Parts } from '../facts/schema.ts';
import { diskFindings, judgeContainer } from './host-rules.ts';

/** These tell of their own failures. */
const PARTS_WITH_A_SOURCE: string[] = ['disks', 'failed_units', 'containers', 'proxmox'] satisfies PartName[];

export const factAgeSource: Source = {
  name: 'fact-age',
  async collect(context) {
    const loaded = await loadFacts(context);
    const found = staleHosts(loaded, context).map(({ host, atMs }): Found => {
      const message = `No new facts since ${dayOf(atMs)}. Its other findings are of that day.`;
      return { rule: 'facts-stale', subject: host, scope: host, severity: 'warning', message };
    });
    for (const { host, facts } of loaded.hosts)
      for (const [part, reason = ''] of Object.entries<string | undefined>(facts.failed))
        if (!PARTS_WITH_A_SOURCE.includes(part)) {
          const message = `It could not collect its ${part}. ${reason}`;
          found.push({ rule: 'facts-incomplete', subject: host, key: part, scope: host, severity: 'warning', message });
        }
    if (loaded.hosts.length + loaded.failures.length === 0) {
      const message = 'No host has facts. Run cpr facts push on each, or name facts.folder in ops.yaml.';
      found.push({ rule: 'facts-none', subject: 'all hosts', severity: 'warning', message });
    }
    return { found, failures: loaded.failures };
  },
};

/** A source on one part of the facts. */
export function partSource<Name extends PartName>(
  name: string,
  part: Name,
  judge: (hosts: PartByHost<Name>['hosts'], settings: OpsSettings) => Found[],
): Source {
  return {
    name,
    async collect(context) {
      const loaded = await loadFacts(context);
      const { hosts, failures } = partOf(loaded, part);
      // A host without facts is one finding, that of fact-age.
      const told = new Set(context.settings.digest.skip.includes('fact-age') ? [] : loaded.failures);
      return {
        found: judge(hosts, context.settings),
        failures: failures.map((failure) => ({ ...failure, isQuiet: told.has(failure) })),
      };
    },
  };
}

function rowSource<Name extends 'disks' | 'failed_units' | 'containers'>(
  name: string,
  part: Name,
  judge: (host: string, rows: Parts[Name], settings: OpsSettings) => Found[],
): Source {
  return partSource(name, part, (hosts, settings) =>
    hosts.flatMap(({ host, value }) => judge(host, value, settings).map((found) => ({ ...found, scope: host }))),
  );
}

export const disksSource = rowSource('disks', 'disks', (host, disks, { digest }) =>
  disks.flatMap((disk) => diskFindings(host, disk, digest.disks)),
);

export const unitsSource = rowSource('units', 'failed_units', (host, units) =>
  units.map((unit) => ({
    rule: 'unit-failed',
    subject: `${host}/${unit}`,
    severity: 'warning',
    message: 'The unit has failed.',
  })),
);

export const containersSource = rowSource('containers', 'containers', (host, containers) =>
  containers.flatMap((container) => {
    const verdict = judgeContainer(container);
    return verdict ? { ...verdict, subject: `${host}/${container.name}` } : [];
  }),
);
