import type { Job, RunView } from '@agent-cpr/client';
import { formatDollars, counted, formatDuration, type Finding } from '@agent-cpr/protocol';
import { oneLine } from '../fleet/following.ts';
import type { Globals } from '../globals.ts';
import { nextStepLines, print } from '../output.ts';
import { relativeTime } from '../recovery/view.ts';
import { clean, indent, labelled, roomOn, styleFor, type Paint, type Style } from '../style.ts';

export const hostZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** As in "Mon 2027-03-01 05:30:00 GMT+1". */
export function zonedTime(time: string | number, timeZone: string = 'UTC'): string {
  const format = new Intl.DateTimeFormat('en-US', {
    timeZone,
    weekday: 'short',
    year: 'numeric',
    month: '2-digit',
    day: '2-digit',
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    hourCycle: 'h23',
    timeZoneName: 'short',
  });
  const parts = format.formatToParts(new Date(time));
  return 'weekday year-month-day hour:minute:second timeZoneName'.replace(
    /\w+/g,
    (name) => parts.find(({ type }) => type === name)?.value ?? '',
  );
}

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

export function findingLines(findings: readonly Finding[], globals: Globals, style: Style): string[] {
  const paints = { critical: style.red, warning: style.yellow, info: style.dim };
  const rank = ({ severity }: Finding): number => Object.keys(paints).indexOf(severity);
  const worstFirst = findings.toSorted((a, b) => rank(a) - rank(b));
  return worstFirst.flatMap(({ severity, message, next_step }) => [
    ...labelled(`${paints[severity](`${severity}:`)} `, clean(message), roomOn(process.stdout)),
    ...indent(nextStepLines(next_step, globals, style, roomOn(process.stdout, 2))),
  ]);
}

/** On stderr, so that stdout holds only what was asked for. */
export function remark(globals: Globals, render: (style: Style) => string[]): void {
  if (!globals.json) print(render(styleFor(process.stderr)), process.stderr);
}

export function warn(globals: Globals, warnings: readonly string[]): void {
  remark(globals, (style) =>
    warnings.flatMap((text) => {
      // Further lines are commands, which wrapping would spoil for pasting.
      const [first = '', ...rest] = clean(text).split('\n');
      return [...labelled(`${style.yellow('warning:')} `, first, roomOn(process.stderr)), ...rest];
    }),
  );
}
