import type { TeamSession } from '@agent-cpr/calls';
import { counted, formatDuration, type Finding } from '@agent-cpr/protocol';
import { isOpen, type JobState } from '../state.ts';
import type { Rotation } from './state.ts';

const EMPTY_BUS_MS = 60_000;
const STILL_TICKS = 3;
const IDLE_TICKS = 2;
const BARREN_SESSIONS = 2;

export interface Concern extends Finding {
  /** A person is told when an id first appears. Without one, it is only shown. */
  id?: string;
}

/** All that a person should look at, of the rotation and of its current or latest session. */
export function concernsOf(job: string, state: JobState, nowMs: number): Concern[] {
  const { team: rotation } = state;
  if (!rotation) return [];
  const { latest } = rotation;
  const ofSession = latest ? sessionConcerns(job, latest.session, nowMs) : [];
  return [
    ...loginConcerns(rotation),
    // What a tick cannot get past is told once, however often it is tried.
    ...ofSession.map((one) => ({ ...one, id: one.code === 'not_started' ? one.code : `${one.id} ${latest?.run}` })),
    ...rotationConcerns(job, rotation, state.runs.some(isOpen)),
  ];
}

function loginConcerns({ fallback, latest }: Rotation): Concern[] {
  const fault = latest?.session.cli_fault ?? fallback;
  if (!fault || (fault.kind === 'setup' && !fallback)) return [];
  const code = fault.kind === 'auth' ? 'login_expired' : 'cli_unusable';
  const what = fault.kind === 'auth' ? 'A login was refused' : 'A CLI cannot be used';
  return [
    {
      id: `${code} ${fallback ? 'fallback' : 'alone'}`,
      code,
      severity: fallback ? 'warning' : 'critical',
      message: `${what}${fallback ? ', so the team has switched to its fallback' : ''}. ${fault.reason}`,
      next_step: 'cpr doctor',
    },
  ];
}

function sessionConcerns(job: string, session: TeamSession, nowMs: number): (Concern & { id: string })[] {
  const { project, phase, end, members, commits, work, false_claims, reason = '' } = session;
  const found: (Concern & { id: string })[] = [];
  const add = (code: string, severity: Finding['severity'], message: string, next_step: string, id = code): number =>
    found.push({ id, code, severity, message: message.trim(), next_step });
  const logs = `cpr team logs ${job}`;
  if (end === 'not_started') {
    add(
      'not_started',
      'critical',
      `The session${project ? ` on ${project}` : ''} did not start. ${reason}`,
      project ? `cpr doctor. To go on with the next project: cpr team stop ${job} --skip` : 'cpr doctor',
    );
    return found;
  }

  const workingMs = session.working_since ? nowMs - Date.parse(session.working_since) : 0;
  if (phase === 'working' && session.messages === 0 && workingMs >= EMPTY_BUS_MS)
    add('bus_empty', 'warning', `The bus of ${project} is still empty after ${formatDuration(workingMs)}.`, logs);
  const dead = members.filter(({ state }) => state === 'dead');
  if (end === 'members_gone' && commits === 0) {
    const causes = dead.map(({ id, reason: why = '' }) => ` ${id}: ${why}`).join('');
    const severity = dead.length === members.length ? 'critical' : 'warning';
    add('all_dead', severity, `All members on ${project} are gone, with no commit.${causes}`, logs);
  } else
    for (const { id, reason: why = '' } of dead)
      add('member_dead', 'warning', `${id} has died on ${project}. ${why}`, `${logs} --member ${id}`, `dead ${id}`);
  if (false_claims.length > 0)
    add('false_claim', 'warning', `A commit was claimed on ${project} that git lacks: ${false_claims[0]}`, logs);
  if (work?.fault)
    add('work_kept', 'critical', `The work on ${project} was not pushed. ${work.fault}`, `Look at it: ${work.where}`);
  if (end === 'lost') add('session_lost', 'critical', `The session on ${project} was lost. ${reason}`, logs);
  return found;
}

function rotationConcerns(job: string, rotation: Rotation, isTrying: boolean): Concern[] {
  const { place, stillTicks, totals, latest } = rotation;
  const found: Concern[] = [];
  // The tick whose run is still open may yet bring a session.
  const idleTicks = rotation.idleTicks - (isTrying ? 1 : 0);
  if (idleTicks >= IDLE_TICKS)
    found.push({
      id: 'no_session',
      code: 'no_session',
      severity: 'critical',
      message: `No session has worked for ${counted(idleTicks, 'tick')}.`,
      next_step: `cpr cron runs ${job}`,
    });
  if (stillTicks >= STILL_TICKS && place.project !== null && !place.moves_on)
    found.push({
      id: `stalled ${place.project}`,
      code: 'stalled',
      severity: 'warning',
      message: `The team has been on ${place.project} for ${counted(stillTicks, 'tick')} with no progress.`,
      next_step: `cpr team logs ${job}. To go on with the next project: cpr team stop ${job} --skip`,
    });
  const { project, barren = 0 } = totals.find((one) => one.project === latest?.session.project) ?? {};
  if (barren >= BARREN_SESSIONS && latest?.session.phase === 'ended')
    found.push({
      // A finished project would otherwise alert on every round.
      id: barren === BARREN_SESSIONS ? `barren ${project}` : undefined,
      code: 'barren',
      severity: 'warning',
      message: `The last ${barren} sessions on ${project} made no commit.`,
      next_step: "Read their logs, or add the project to the team's exclude.",
    });
  return found;
}
