import { JOB_LIMITS, type Job } from '@agent-cpr/calls';
import { Cache } from './cache.ts';
import { CronSchedule } from './cron.ts';
import { cronLineOf, lengthInWords, lengthMsOf } from './phrases.ts';
import { badSchedule, DAY_MS, type Schedule } from './types.ts';
import { zoneNamed, type Zone } from './zone.ts';

const LENGTH_DAYS_MAX = 3660;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d?:\d\d)(:\d\d)?(\.\d+)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?)?$/;

/** A schedule that waits only for the time from which it counts. */
type Reading = (anchorMs: number) => Schedule;

const readings = new Cache<string, Reading>(JOB_LIMITS.jobs);

/** Throws a MeshError for a bad schedule. Intervals and "in 30m" count from `anchorMs`. Undefined for a job without one. */
export function scheduleOf(job: Pick<Job, 'schedule' | 'timezone'>, anchorMs: number): Schedule | undefined {
  const { schedule, timezone } = job;
  if (schedule === undefined) return undefined;
  const zone = zoneNamed(timezone);
  return readings.get(`${zone.name} ${schedule}`, () => read(schedule.trim().replace(/\s+/g, ' '), zone))(anchorMs);
}

/** For a schedule that is typed now. One that is stored goes on being read as minutes. */
export function refuseAmbiguous(schedule: string): void {
  const [, lead, count, unit] = /^(@?every|(?:once\s+)?in)\s+([\d.]+)\s*(m)(?![a-z])/i.exec(schedule.trim()) ?? [];
  if (unit === 'M')
    throw badSchedule(
      `"${schedule.trim()}" could mean minutes or months.`,
      `Write "${lead ?? ''} ${count ?? ''}m" for minutes. For months, use "@monthly", a cron line such as "0 0 1 */3 *", or a date.`,
    );
}

function read(typed: string, zone: Zone): Reading {
  const text = typed.toLowerCase();
  const [, lead, rest = ''] = /^(?:(@?every|(?:once )?in|once at|once on|at) )?(.*)$/.exec(text) ?? [];
  const lengthMs = lead?.endsWith('at') || lead === 'once on' ? undefined : lengthMsOf(rest);
  if (lengthMs !== undefined) {
    if (!lead)
      throw badSchedule(
        `"${typed}" could mean once or again and again.`,
        `Write "in ${typed}" to run once, or "every ${typed}" to repeat.`,
      );
    if (lengthMs < 1000 || lengthMs > LENGTH_DAYS_MAX * DAY_MS)
      throw badSchedule(
        `"${typed}" ${lengthMs === 0 ? 'never fires' : 'is out of range'}.`,
        `Give a length from 1s to ${LENGTH_DAYS_MAX}d.`,
      );
    if (lead.endsWith('every')) return (anchorMs) => new Interval(anchorMs, lengthMs);
    return (anchorMs) => oneShot(anchorMs + lengthMs, zone);
  }
  const timeMs = lead?.endsWith('every') ? undefined : instantOf(rest, zone);
  if (timeMs !== undefined) return () => oneShot(timeMs, zone);
  const line = /^[\d*]\S* \S+ /.test(text) ? typed : cronLineOf(text);
  if (line === undefined)
    throw badSchedule(
      `"${typed}" is not a schedule.`,
      'Write one like "every 5m", "every monday 9am", "30 5 * * *", "in 30m" or "2031-03-01T09:00".',
    );
  const cron = new CronSchedule(line, zone);
  return () => cron;
}

function instantOf(text: string, zone: Zone): number | undefined {
  const [, date, clock = '00:00', seconds = ':00', fraction = '', offset] = ISO_TIME.exec(text) ?? [];
  if (!date) return undefined;
  const wall = `${date}T${clock.padStart(5, '0')}${seconds}${fraction}`;
  const wallMs = Date.parse(`${wall}Z`);
  const suffix = offset?.replace(/^(z|utc)$/, '+00').replace(/^(.\d\d):?(\d\d)?$/, '$1:$2');
  const ms = suffix ? Date.parse(wall + suffix.padEnd(6, '0')) : wallMs;
  // Date.parse reads 30 February as a day in March.
  if (Number.isNaN(ms) || !new Date(wallMs).toISOString().startsWith(date))
    throw badSchedule(`"${text.toUpperCase()}" never fires: no such time exists.`, 'Write it as YYYY-MM-DDTHH:MM.');
  return suffix ? ms : zone.instantOf(wallMs);
}

function oneShot(slotMs: number, zone: Zone): Schedule {
  const wall = new Date(slotMs + zone.offsetAt(slotMs)).toISOString();
  return {
    isOneShot: true,
    inWords: `once, on ${wall.slice(0, 10)} at ${wall.slice(11, 19).replace(/:00$/, '')} (${zone.name})`,
    next: (afterMs) => (afterMs < slotMs ? slotMs : undefined),
    between: (afterMs, untilMs, keep) =>
      afterMs < slotMs && slotMs <= untilMs
        ? { first: slotMs, latest: keep > 0 ? [slotMs] : [], count: 1 }
        : { first: undefined, latest: [], count: 0 },
  };
}

class Interval implements Schedule {
  readonly isOneShot = false;
  readonly #anchorMs: number;
  readonly #everyMs: number;

  constructor(anchorMs: number, everyMs: number) {
    this.#anchorMs = anchorMs;
    this.#everyMs = everyMs;
  }

  get inWords(): string {
    return `every ${lengthInWords(this.#everyMs).replace(/^1 (?=\w+$)/, '')}`;
  }

  next(afterMs: number): number {
    return this.#anchorMs + Math.max(1, Math.floor((afterMs - this.#anchorMs) / this.#everyMs) + 1) * this.#everyMs;
  }

  between(afterMs: number, untilMs: number, keep: number): ReturnType<Schedule['between']> {
    const firstMs = this.next(afterMs);
    const count = Math.max(0, Math.floor((untilMs - firstMs) / this.#everyMs) + 1);
    const kept = Math.min(count, keep);
    const latest = Array.from({ length: kept }, (_, index) => firstMs + (count - kept + index) * this.#everyMs);
    return { first: count > 0 ? firstMs : undefined, latest, count };
  }
}
