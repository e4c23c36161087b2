import { callsModel } from '@agent-cpr/calls';
import { formatDollars } from '@agent-cpr/protocol';
import type { Draft, JobState } from './state.ts';

export const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);

export function spendOn(day: string, { spend }: JobState): JobState['spend'] {
  return spend.day === day ? spend : { day, usd: 0, unknownRuns: 0, isTold: false };
}

export function addSpend({ state, world }: Draft, costUsd: number | null): void {
  if (costUsd === 0) return;
  const spend = (state.spend = spendOn(dayOf(world.nowMs), state));
  if (costUsd === null) spend.unknownRuns += 1;
  else spend.usd += costUsd;
}

type Spender = Pick<Draft, 'name' | 'job' | 'state' | 'world'>;

function budgetsOf({ name, job, state, world }: Spender): { whose: string; usd: number; limitUsd: number }[] {
  const own = {
    whose: `Job ${name}`,
    usd: spendOn(dayOf(world.nowMs), state).usd,
    limitUsd: job?.spec.budget?.usd_per_day ?? Infinity,
  };
  return [own, { whose: 'The mesh', usd: 0, limitUsd: Infinity, ...world.meshBudget() }];
}

/** Undefined when no budget applies. */
export function budgetLeft(spender: Spender): number | undefined {
  const leftUsd = Math.min(...budgetsOf(spender).map(({ usd, limitUsd }) => limitUsd - usd));
  return Number.isFinite(leftUsd) ? leftUsd : undefined;
}

/** Why the job may not call a model again today, if it may not. */
export function spendLimit(spender: Spender): { whose: string; reason: string } | undefined {
  if (!spender.job || !callsModel(spender.job.spec)) return undefined;
  const over = budgetsOf(spender).find(({ usd, limitUsd }) => usd >= limitUsd);
  return (
    over && {
      whose: over.whose,
      reason: `${over.whose} has spent ${formatDollars(over.usd)} of its daily budget of ${formatDollars(over.limitUsd)}.`,
    }
  );
}

export function tellOfLimit(draft: Draft, { whose, reason }: { whose: string; reason: string }): void {
  const spend = (draft.state.spend = spendOn(dayOf(draft.world.nowMs), draft.state));
  if (spend.isTold) return;
  spend.isTold = true;
  // The mesh's limit has one id for all jobs, so it is sent once.
  draft.alerts.push({
    id: `budget-${whose.replaceAll(' ', '-')}-${spend.day}`,
    title: `${whose} has reached its daily budget`,
    text: `${reason} Runs that call a model are skipped until midnight UTC.\nNext: cpr cron status`,
    severity: 'warning',
  });
}
