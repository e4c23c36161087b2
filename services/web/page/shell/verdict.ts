import { counted } from '@agent-cpr/protocol';
import { roughly } from '../format.ts';
import { SILENCE_MS_MAX } from '../live/stream.ts';
import type { Live } from '../live/use-live.ts';
import type { Tone } from '../tone.ts';

export interface Verdict {
  tone: Tone;
  headline: string;
  detail: string;
}

/** The age counts too: a sleeping phone runs no timers, and wakes with an old page. */
export const isCutOff = ({ isCut, heardAtMs }: Live, nowMs: number): boolean =>
  isCut || (heardAtMs !== null && nowMs - heardAtMs > SILENCE_MS_MAX);

/** Good only when every part is current and nothing is wrong. */
export function decideVerdict(live: Live, nowMs: number): Verdict {
  const { frame, heardAtMs, refusal } = live;
  if (refusal?.status === 401) return { tone: 'idle', headline: 'Locked', detail: 'This page needs its token.' };
  if (refusal?.status === 400)
    return {
      tone: 'idle',
      headline: 'This link leads to no view',
      detail: 'Part of it is missing or too long. Go on from Overview.',
    };
  if (isCutOff(live, nowMs)) {
    const cause = refusal?.message ?? 'The web service does not answer.';
    const age = heardAtMs === null ? '' : ` What you see is ${roughly(nowMs - heardAtMs)} old.`;
    return { tone: 'warn', headline: 'This page is out of date', detail: `${cause}${age} Trying again.` };
  }
  if (!frame) return { tone: 'idle', headline: 'Connecting', detail: 'Waiting for the web service.' };
  const { critical, warning } = frame.needs_attention;
  const total = critical + warning;
  if (total > 0) {
    const counts = [critical > 0 && `${critical} critical`, warning > 0 && counted(warning, 'warning')];
    return {
      tone: critical > 0 ? 'bad' : 'warn',
      headline: `${counted(total, 'thing')} ${total === 1 ? 'needs' : 'need'} you`,
      detail: counts.filter(Boolean).join(', '),
    };
  }
  if (frame.halt) return { tone: 'warn', headline: 'The mesh is halted', detail: 'Nothing else is wrong.' };
  if (frame.stale.some(({ is_withheld }) => !is_withheld))
    return { tone: 'warn', headline: 'Part of the mesh is out of sight', detail: 'The rest shows nothing wrong.' };
  return { tone: 'good', headline: 'All is well', detail: 'Nothing needs you.' };
}
