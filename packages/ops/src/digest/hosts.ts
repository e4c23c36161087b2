import { dayOf } from '@agent-cpr/protocol';
import type { OpsSettings } from '../core/settings.ts';
import type { Found, Source } from '../core/types.ts';
import { loadFacts, partOf, staleHosts, type PartByHost } from '../facts/load.ts';
import type { PartName } from '../facts/schema.ts';
import { HOST_RULES } from './host-rules.ts';

/** These tell of their own failures. */
const PARTS_WITH_A_SOURCE: string[] = [...HOST_RULES.map(({ part }) => part), 'proxmox'];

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

export const hostSources: Source[] = HOST_RULES.map((rules) =>
  partSource(rules.source, rules.part, (hosts, settings) =>
    hosts.flatMap(({ host, value }) => rules.judge(value, host, settings).map((found) => ({ ...found, scope: host }))),
  ),
);
