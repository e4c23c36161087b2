import { formatDuration } from '@agent-cpr/protocol';

/** How long the others have to finish what they are doing, once they are told that the target is reached. */
export const FINISH_GRACE_MS = 10_000;

export interface MemberFacts {
  id: string;
  isReviewer: boolean;
  isRunning: boolean;
  /** It ended at its share of the spend limit. */
  isCapped: boolean;
  /** Since it last printed anything or wrote on the bus. */
  silentMs: number;
}

export interface SessionFacts {
  members: readonly MemberFacts[];
  commits: number;
  spentUsd: number;
  workedMs: number;
  /** Absent until the members have been told that the target is reached. */
  sinceTargetMs?: number;
}

export interface SessionLimits {
  target: number;
  timeMs: number;
  spendUsd: number;
  lastLookMs: number;
  silenceMs: number;
}

export type WorkEnd = 'target' | 'members_gone' | 'time_limit' | 'spend_limit';
export interface Dismissal {
  id: string;
  state: 'stopped' | 'dead';
  reason: string;
}
export type SessionStep =
  { kind: 'end'; end: WorkEnd; reason: string } | { kind: 'announce-target' } | { kind: 'go-on'; dismiss: Dismissal[] };

export function decideSession(facts: SessionFacts, limits: SessionLimits): SessionStep {
  const running = facts.members.filter(({ isRunning }) => isRunning);
  const isReached = facts.commits >= limits.target;
  const end = (otherwise: WorkEnd, reason: string): SessionStep => ({
    kind: 'end',
    end: isReached ? 'target' : otherwise,
    reason,
  });
  const spent = `The session reached its spend limit of $${limits.spendUsd.toFixed(2)}.`;
  if (facts.spentUsd >= limits.spendUsd) return end('spend_limit', spent);
  if (running.length === 0)
    return facts.members.some(({ isCapped }) => isCapped)
      ? end('spend_limit', spent)
      : end('members_gone', 'No member is left.');
  if (facts.workedMs >= limits.timeMs)
    return end('time_limit', `The session reached its time limit of ${formatDuration(limits.timeMs)}.`);
  const { sinceTargetMs } = facts;
  if (isReached && sinceTargetMs === undefined) return { kind: 'announce-target' };
  if (sinceTargetMs !== undefined && sinceTargetMs >= limits.lastLookMs)
    return end('members_gone', `The last look of ${formatDuration(limits.lastLookMs)} was over.`);
  const dismiss = running.flatMap(({ id, isReviewer, silentMs }): Dismissal[] => {
    if (!isReviewer && (sinceTargetMs ?? 0) >= FINISH_GRACE_MS)
      return [{ id, state: 'stopped', reason: 'The target was reached.' }];
    const reason = `It hung: it printed and sent nothing for ${formatDuration(limits.silenceMs)} (max_silence).`;
    return silentMs >= limits.silenceMs ? [{ id, state: 'dead', reason }] : [];
  });
  return { kind: 'go-on', dismiss };
}
