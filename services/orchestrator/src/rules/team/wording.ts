import type { TeamSession } from '@agent-cpr/calls';
import { counted, formatDollars } from '@agent-cpr/protocol';

const LISTED_MAX = 5;

const ENDS: Record<NonNullable<TeamSession['end']>, string> = {
  target: 'reached its target',
  members_gone: 'ended when its members were gone',
  time_limit: 'reached its time limit',
  spend_limit: 'reached its spend limit',
  stopped: 'was stopped',
  lost: 'was lost',
  not_started: 'did not start',
};

const PHASES = { preparing: 'is being prepared', working: 'is running', checking: 'is being checked', ended: 'ended' };

/** A few lines on a session, for a person who reads them on a phone. */
export function sessionLines(session: TeamSession): string[] {
  const { project, end, phase, reason, members, commits, target, cost_usd, messages, deleted_files } = session;
  const headline = `The session${project ? ` on ${project}` : ''} ${end ? ENDS[end] : PHASES[phase]}.`;
  const opening = [headline, reason].filter(Boolean).join(' ');
  if (end === 'not_started' || phase === 'preparing') return [opening, ...session.notes];
  const spent = cost_usd === null ? 'cost unknown' : `${formatDollars(cost_usd)} spent`;
  const deleted =
    deleted_files.slice(0, LISTED_MAX).join(', ') + (deleted_files.length > LISTED_MAX ? ' and more' : '');
  return [
    opening,
    `${commits} of ${counted(target, 'commit')}, ${counted(messages, 'message')}, ${spent}.`,
    ...(members.length > 0 ? [`${members.map(({ id, cli, state }) => `${id} (${cli}): ${state}`).join(', ')}.`] : []),
    ...(end ? session.commit_lines.slice(0, LISTED_MAX).map((line) => `  ${line}`) : []),
    ...(deleted ? [`Deleted: ${deleted}`] : []),
    ...workLines(session),
    ...session.notes,
  ];
}

function workLines({ work, tests }: TeamSession): string[] {
  if (!work) return [];
  const why =
    tests?.before === 'absent'
      ? 'it has no tests'
      : `its tests ${tests?.before === 'failed' ? 'failed before' : 'did not pass'}`;
  const trust = work.is_verified
    ? 'verified by its tests'
    : `unverified${tests?.after || tests?.before !== 'passed' ? `: ${why}` : ''}`;
  return [`${work.status === 'pushed' ? 'Pushed' : 'Kept'} (${trust}): ${work.where}`];
}
