import {
  TEAM_DEFAULTS,
  TEAM_LIMITS,
  type Place,
  type Team,
  type TeamOrder,
  type TeamReport,
  type TeamSession,
} from '@agent-cpr/calls';
import type { Run } from '../state.ts';
import type { Rotation } from './state.ts';

/** More than any `retry_after_ticks`, with room to go on counting. */
const OUT_OF_TICKS = Number.MAX_SAFE_INTEGER / 2;

export function fallbackTicksLeft({ fallback }: Rotation, team: Team): number {
  if (!fallback || !team.fallback) return 0;
  return Math.max(0, (team.fallback.retry_after_ticks ?? TEAM_DEFAULTS.retry_after_ticks) - fallback.ticks);
}

export function orderOf(rotation: Rotation, team: Team, budgetUsd: number | undefined): TeamOrder {
  return {
    ...rotation.place,
    commits: rotation.visit.commits,
    use_fallback: fallbackTicksLeft(rotation, team) > 0,
    budget_usd: budgetUsd,
  };
}

export function countTick(rotation: Rotation, isSessionRunning: boolean): void {
  if (rotation.fallback) rotation.fallback.ticks += 1;
  rotation.stillTicks += 1;
  if (!isSessionRunning) rotation.idleTicks += 1;
}

export function moveTo(rotation: Rotation, place: Place): void {
  if (place.moves_on || rotation.place.moves_on || place.project !== rotation.place.project)
    Object.assign(rotation, { visit: { sessions: 0, commits: 0 }, stillTicks: 0 });
  rotation.place = place;
}

/** Takes in a worker's word on a session. That of a run which a later one has overtaken changes nothing. */
export function observe(rotation: Rotation, run: Run, { session, projects }: TeamReport): void {
  const { latest } = rotation;
  if (run.number < (latest?.number ?? 0)) return;
  const before = latest?.number === run.number ? latest.session : undefined;
  rotation.latest = { number: run.number, run: run.id, session };
  if (projects) rotation.projects = [...projects].sort();
  if (session.project !== null && rotation.placedDuring !== run.number)
    moveTo(rotation, { project: session.project, moves_on: false });
  if (session.commits > (before?.commits ?? 0)) rotation.stillTicks = 0;
  if (session.working_since !== undefined && session.end !== 'not_started' && hasWorked(session))
    rotation.idleTicks = 0;
  followFallback(rotation, run, session);
}

/** A member whose login is refused is also running, for a moment. */
function hasWorked({ messages, commits, end }: TeamSession): boolean {
  return messages > 0 || commits > 0 || end !== undefined;
}

function followFallback(rotation: Rotation, run: Run, session: TeamSession): void {
  const { cli_fault: fault, uses_fallback, phase, end = 'lost' } = session;
  const { fallback } = rotation;
  if (run.teamOrder?.use_fallback) {
    // With both broken, the first choice may be the one that is mended first.
    if (fallback && fault && end === 'not_started') fallback.ticks = OUT_OF_TICKS;
  } else if (fault && uses_fallback) {
    if (fallback?.number !== run.number)
      rotation.fallback = { kind: fault.kind, reason: fault.reason, ticks: 0, number: run.number };
  } else if (!fault && phase === 'ended' && !['not_started', 'lost', 'stopped'].includes(end))
    rotation.fallback = undefined;
}

/** Whether the next session is on the next project. `sessions` includes this one. */
function movesOn({ end, commits }: TeamSession, sessions: number, team: Team): boolean {
  if (end === 'not_started') return false;
  const isUnfinished = end === 'stopped' || end === 'lost' || (end === 'members_gone' && commits > 0);
  return !isUnfinished || sessions >= (team.max_sessions ?? TEAM_DEFAULTS.max_sessions);
}

/** Accounts for a session that has ended, once. */
export function conclude(rotation: Rotation, run: Run, session: TeamSession, team: Team): void {
  const { project, end, commits } = session;
  if (project === null || end === 'not_started') return;
  addToTotals(rotation, project, session);
  if (rotation.latest?.number !== run.number || rotation.placedDuring === run.number) return;
  rotation.visit = { sessions: rotation.visit.sessions + 1, commits: rotation.visit.commits + commits };
  if (movesOn(session, rotation.visit.sessions, team)) moveTo(rotation, { project, moves_on: true });
}

function addToTotals(rotation: Rotation, project: string, { commits, cost_usd, end }: TeamSession): void {
  const old = rotation.totals.find((totals) => totals.project === project);
  const wasCutShort = end === 'stopped' || end === 'lost';
  const totals = {
    project,
    sessions: (old?.sessions ?? 0) + 1,
    commits: (old?.commits ?? 0) + commits,
    cost_usd: (old?.cost_usd ?? 0) + (cost_usd ?? 0),
    unknown_cost: (old?.unknown_cost ?? 0) + (cost_usd === null ? 1 : 0),
    barren: commits > 0 ? 0 : (old?.barren ?? 0) + (wasCutShort ? 0 : 1),
  };
  rotation.totals = [...rotation.totals.filter((other) => other !== old), totals].slice(-TEAM_LIMITS.projects);
}
