import { callsModel } from '@agent-cpr/calls';
import { dayOf, formatDollars } from '@agent-cpr/protocol';
import type { Draft, JobState } from './state.ts';

export function spendOn(day: string, { spend }: JobState): JobState['spend'] {
  return spend.day === day ? spend : { day, usd: 0, unknownRuns: 0, isTold: false };
}

export const SPEND_DAYS = 14;

/** Today's record, to be changed. An earlier day's moves to the past. */
function openToday({ state, world }: Draft): JobState['spend'] {
  const { day, usd, unknownRuns } = state.spend;
  if (day !== dayOf(world.nowMs) && usd + unknownRuns > 0)
    state.pastSpend = [...(state.pastSpend ?? []), { day, usd, unknownRuns }].slice(-SPEND_DAYS);
  return (state.spend = spendOn(dayOf(world.nowMs), state));
}

export function addSpend(draft: Draft, costUsd: number | null): void {
  if (costUsd === 0) return;
  const spend = openToday(draft);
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
  const spend = openToday(draft);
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
