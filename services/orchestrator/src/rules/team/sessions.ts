import {
  blankSession,
  type CallParams,
  type RunResult,
  type Team,
  type TeamReport,
  type TeamSession,
} from '@agent-cpr/calls';
import { budgetLeft } from '../spend.ts';
import { isRunning, type Draft, type JobState, type Run } from '../state.ts';
import { conclude, moveTo, observe, orderOf } from './rotation.ts';
import { freshRotation, type Rotation } from './state.ts';
import { deliverReport } from './supervise.ts';
import { sessionLines } from './wording.ts';

export function rotationOf(state: JobState): Rotation {
  return (state.team ??= freshRotation());
}

export function beginSession(draft: Draft, run: Run, team: Team): void {
  run.teamOrder = orderOf(rotationOf(draft.state), team, budgetLeft(draft));
}

export function followSession(draft: Draft, run: Run, report: TeamReport): void {
  const rotation = rotationOf(draft.state);
  observe(rotation, run, report);
  // A session that ends before its members start has one report, not two.
  if (run.isReported || report.session.phase !== 'working') return;
  const { project, branch, members, target } = report.session;
  const who = members.map(({ id, cli }) => `${id} (${cli})`).join(', ');
  deliverReport(draft, run, [`A session on ${project} has started, on ${branch}.`, `${who}. Target: ${target}.`]);
}

/** The session as it ended. A worker that failed or died before it could say leaves only what it had said before. */
export function endedSession(
  state: JobState,
  run: Run,
  result: Pick<RunResult, 'outcome' | 'reason' | 'team'>,
): TeamSession {
  if (result.team) return { ...result.team.session, phase: 'ended' };
  const { latest } = state.team ?? {};
  const known = latest?.number === run.number ? latest.session : run.session;
  const end = result.outcome === 'cancelled' ? 'stopped' : known?.working_since ? 'lost' : 'not_started';
  return {
    ...blankSession(),
    ...known,
    members: known?.members.map((one) => (one.state === 'running' ? { ...one, state: 'stopped' } : one)) ?? [],
    phase: 'ended',
    end: result.outcome === 'lost' ? 'lost' : end,
    reason: result.reason ?? 'Its worker does not know teams. Upgrade agent-cpr there.',
  };
}

/** Call it once the run has its outcome. */
export function endSession(draft: Draft, run: Run, result: RunResult): void {
  const rotation = rotationOf(draft.state);
  const wasOnFallback = rotation.fallback !== undefined;
  const session = (run.session = endedSession(draft.state, run, result));
  observe(rotation, run, { session, projects: result.team?.projects });
  if (draft.job?.spec.team) conclude(rotation, run, session, draft.job.spec.team);
  rotation.all = result.all ?? rotation.all;
  if (wasOnFallback && !rotation.fallback)
    draft.alerts.push({
      id: `${run.id}-first-choice`,
      title: `Team ${draft.name} is back on its first choice`,
      text: 'A session has worked without the fallback.',
      severity: 'resolved',
    });
  deliverReport(draft, run, sessionLines(session), { namesNext: true });
}

/** Its result may still come, so the totals and the place wait for that. */
export function presumeSessionLost(draft: Draft, run: Run): void {
  run.session = endedSession(draft.state, run, { outcome: 'lost', reason: run.reason });
  observe(rotationOf(draft.state), run, { session: run.session });
}

export function placeRotation({ state }: Draft, { project, moves_on, use_fallback }: CallParams<'team-place'>): void {
  const rotation = rotationOf(state);
  if (project !== undefined || moves_on !== undefined) {
    moveTo(rotation, {
      project: project === undefined ? rotation.place.project : project,
      moves_on: moves_on ?? false,
    });
    rotation.placedDuring = state.runs.find(isRunning)?.number;
  }
  if (use_fallback === false) rotation.fallback = undefined;
  if (use_fallback) rotation.fallback ??= { kind: 'setup', reason: 'It was set by hand.', ticks: 0, number: -1 };
}
