import { TEAM_DEFAULTS, timeoutMsOf, type Job, type Team, type TeamOrder } from '@agent-cpr/calls';
import { parseDuration } from '@agent-cpr/protocol';
import type { SessionLimits } from './decide.ts';

export function sessionLimits(spec: Job, team: Team, order: TeamOrder, project: string): SessionLimits {
  const wanted = team.overrides?.[project]?.target_commits ?? team.target_commits ?? TEAM_DEFAULTS.target_commits;
  const made = project === order.project && !order.moves_on ? order.commits : 0;
  return {
    target: Math.max(1, wanted - made),
    timeMs: timeoutMsOf(spec),
    spendUsd: Math.min(team.max_usd ?? TEAM_DEFAULTS.max_usd, order.budget_usd ?? Infinity),
    lastLookMs: parseDuration(team.last_look ?? '') ?? TEAM_DEFAULTS.lastLookMs,
    silenceMs: parseDuration(team.max_silence ?? '') ?? TEAM_DEFAULTS.silenceMs,
  };
}

/** The sum of what is known; null when nothing is. */
export function sumOfCosts(costs: readonly (number | null)[]): number | null {
  const known = costs.filter((cost) => cost !== null);
  const sum = known.reduce((total, cost) => total + cost, 0);
  return sum === 0 && known.length < costs.length ? null : sum;
}
