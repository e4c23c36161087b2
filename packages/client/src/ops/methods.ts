import { SEVERITIES, type Ack, type SourceResult } from '@agent-cpr/calls';
import { Caller } from '../caller.ts';
import type { Router } from '../router.ts';
import type { Ops } from './types.ts';

export function createOps(router: Router): Ops {
  const caller = new Caller(router);
  return {
    async findings({ source, ...options } = {}) {
      const [results, acks] = [[] as SourceResult[], new Map<string, Ack>()];
      for await (const page of caller.pages('findings', options)) results.push(...page.results);
      for await (const page of caller.pages('acks', options)) for (const ack of page.acks) acks.set(ack.id, ack);
      const wanted = results.filter((result) => (source ?? result.source) === result.source);
      return {
        findings: wanted
          .flatMap(({ findings }) => findings.map((finding) => ({ ...finding, ack: acks.get(finding.id) })))
          .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
        sources: wanted.map(({ source, agent, at, is_whole, total }) => ({ source, agent, at, is_whole, total })),
      };
    },
    ack: (id, forMs, why, options) => caller.call('ack', { id, for_ms: forMs, why }, options),
    forget: async (source, options) => (await caller.call('forget-ops', { source }, options)).was_there,
  };
}
