import type { RunResult, TeamSession } from '@agent-cpr/calls';

export type Verdict = Pick<RunResult, 'outcome' | 'failure' | 'reason'>;

export function deathsOf({ members }: Pick<TeamSession, 'members'>): string {
  return members.map(({ id, reason = 'It failed.' }) => `${id}: ${reason}`).join(' ');
}

/** The outcome of a session whose members got to work, and that nobody stopped. */
export function verdictOf(session: TeamSession): Verdict {
  const { work, members, commits } = session;
  if (work?.fault !== undefined)
    return { outcome: 'failed', failure: 'script', reason: `${work.fault} The work is kept: ${work.where}` };
  if (commits === 0 && members.every(({ state }) => state === 'dead'))
    return { outcome: 'failed', failure: 'crash', reason: `Every member died with no commit. ${deathsOf(session)}` };
  return { outcome: 'ok' };
}
