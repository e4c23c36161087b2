import type { Job, RunView } from '@agent-cpr/client';
import { counted, formatDollars, formatDuration } from '@agent-cpr/protocol';
import { oneLine, type Paint, type Style } from '../style.ts';
import { relativeTime, zonedTime } from '../times.ts';

const hostZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

export function timeLines(times: readonly string[], zone: string | undefined, style: Style): string[] {
  return times.map((time) => `${zonedTime(time, zone)}  ${style.dim(relativeTime(time, Date.now()))}`);
}

/** For a schedule that is read in UTC on a host whose clock shows something else. */
export function zoneHint({ schedule = '', timezone }: Job, howToSet: (zone: string) => string): string | undefined {
  const needsNoZone = /^(in|every) +[\d.]+ *[a-z]+( *[\d.]+ *[a-z]+)*$|T.*(Z|[+-]\d\d:?\d\d)$|^$/i.test(
    schedule.trim(),
  );
  const year = new Date().getFullYear();
  const isHostInUtc = [0, 6].every((month) => new Date(year, month).getTimezoneOffset() === 0);
  if (timezone !== undefined || needsNoZone || isHostInUtc) return undefined;
  return `This is read in UTC, and this host is in ${hostZone()}. For its time, ${howToSet(hostZone())}.`;
}

export function outcomePaint(outcome: RunView['outcome'], style: Style): Paint {
  if (outcome === 'ok') return style.green;
  if (outcome === 'running' || outcome === 'pending') return style.cyan;
  return outcome === 'skipped' || outcome === 'cancelled' ? style.yellow : style.red;
}

export function tookOf({ started_at, ended_at }: Pick<RunView, 'started_at' | 'ended_at'>): string | undefined {
  return started_at && ended_at ? formatDuration(Date.parse(ended_at) - Date.parse(started_at)) : undefined;
}

export function spendWords(spend: { usd: number; unknown_runs: number; limit_usd: number | null }): string {
  const limit = spend.limit_usd === null ? '' : ` of ${formatDollars(spend.limit_usd)}`;
  const unknown = spend.unknown_runs > 0 ? `, and ${counted(spend.unknown_runs, 'run')} of unknown cost` : '';
  return `${formatDollars(spend.usd)}${limit} today (UTC)${unknown}`;
}

export function deliveryWords({ delivery }: RunView, style: Style): string[] {
  const all = delivery.map(({ target, status, reason }) => {
    if (status === 'delivered') return `delivered to ${oneLine(target)}`;
    const words = `${status === 'failed' ? 'not' : 'not yet'} delivered to ${target}${reason ? `: ${reason}` : ''}`;
    return (status === 'failed' ? style.red : style.yellow)(oneLine(words));
  });
  return [...new Set(all)];
}
