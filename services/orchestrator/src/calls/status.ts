import type { CallResult } from '@agent-cpr/calls';
import type { Core } from '../core.ts';
import { isPending, isRunning } from '../rules/state.ts';
import { isoOf } from '../time.ts';
import { finding, jobFindings, meshFindings } from './findings.ts';

const JOB_FINDINGS_SHOWN = 30;

export function cronStatus(core: Core): CallResult<'status'> {
  const { catalog, ledger, mirror, workers } = core;
  const world = ledger.world();
  const lease = mirror.get('lease');
  const leader =
    lease?.holder && core.lease.isFresh
      ? { host: lease.holder.host, pid: lease.holder.pid, last_round_at: isoOf(lease.renewedMs) }
      : null;
  const names = [...catalog.jobs.keys()];
  const runs = names.flatMap((name) => ledger.stateOf(name).runs);
  const perJob = names
    .flatMap((name) => jobFindings(core, name, world))
    .sort((a, b) => a.severity.localeCompare(b.severity));
  const findings = [...meshFindings(core, world, leader !== null), ...perJob.slice(0, JOB_FINDINGS_SHOWN)];
  if (perJob.length > JOB_FINDINGS_SHOWN)
    findings.push(
      finding('info', 'more', `${perJob.length - JOB_FINDINGS_SHOWN} more findings are not shown.`, 'cpr cron list'),
    );
  const { day, usd, unknownRuns } = ledger.meshSpend(world.nowMs);
  return {
    will_fire: findings.every(({ severity }) => severity !== 'critical'),
    leader,
    replicas: mirror.replicas,
    halt: world.halt ?? null,
    jobs: {
      total: names.length,
      paused: [...catalog.jobs.values()].filter(({ spec }) => spec.paused).length,
      running: runs.filter(isRunning).length,
      pending: runs.filter(isPending).length,
    },
    workers: workers.all().map(({ name, beat, agents }) => ({
      name,
      live: beat !== undefined,
      running: beat?.running ?? 0,
      concurrency: beat?.concurrency ?? 0,
      agents,
    })),
    spend: { day, usd, unknown_runs: unknownRuns, limit_usd: core.config().budget.usd_per_day ?? null },
    findings,
  };
}
