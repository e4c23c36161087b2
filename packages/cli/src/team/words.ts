import type { SessionView } from '@agent-cpr/client';
import { formatDollars } from '@agent-cpr/protocol';
import { oneLine, type Style } from '../style.ts';

const ENDS: Record<NonNullable<SessionView['end']>, string> = {
  target: 'reached its target',
  members_gone: 'members ended',
  time_limit: 'time limit',
  spend_limit: 'spend limit',
  stopped: 'stopped',
  lost: 'lost',
  not_started: 'did not start',
};

export const costWords = (usd: number | null): string => (usd === null ? 'unknown' : formatDollars(usd));

/** Its phase while it runs, and then how it ended. */
export function progressWords({ outcome, phase, end }: SessionView): string {
  if (outcome === 'running' && phase !== 'ended') return phase;
  return end ? ENDS[end] : outcome;
}

export function workWords({ work, commits, outcome }: SessionView, style: Style): string {
  if (!work) {
    if (outcome === 'running') return 'not yet';
    return commits > 0 ? style.red('not pushed') : 'nothing to push';
  }
  const where = oneLine(work.where);
  if (work.status === 'kept') return (work.fault ? style.red : style.yellow)('not pushed, but kept');
  return work.is_verified ? style.green(`pushed to ${where}`) : style.yellow(`pushed to ${where}, unverified`);
}
