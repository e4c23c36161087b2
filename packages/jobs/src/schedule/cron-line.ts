import { messageOf } from '@agent-cpr/protocol';
import { CronPattern } from 'croner';
import { badSchedule, DAY_MS } from './types.ts';

/** The rarest date, a 29 February on a given weekday, comes at least this often. */
const SEARCH_MS = 41 * 366 * DAY_MS;
/** In croner's weekday masks, bits 0 to 4 are the first to fifth of the month. */
const LAST_OF_MONTH_BIT = 32;
const FORM = 'A cron line is: minute hour day month weekday, and optionally seconds, as in "30 5 * * mon-fri".';

const chosen = (flags: number[]): number[] => flags.flatMap((flag, value) => (flag ? [value] : []));

function countBelow(values: number[], limit: number): number {
  const index = values.findIndex((value) => value >= limit);
  return index < 0 ? values.length : index;
}

/** The wall times that a cron line matches. It knows nothing of zones. */
export class CronLine {
  /** The line as libraries read it, with its seconds first. */
  readonly secondsFirst: string;
  /** It runs all day, or all through its hours, rather than at set times. */
  readonly keepsPace: boolean;
  readonly #hours: number[];
  readonly #minutes: number[];
  readonly #seconds: number[];
  readonly #dates: Pick<CronPattern, 'month' | 'day' | 'dayOfWeek' | 'lastDayOfMonth' | 'starDOM' | 'starDOW'>;

  constructor(line: string) {
    const fields = line.toUpperCase().split(' ');
    const refuse = (why: string): Error => badSchedule(`"${line}" is not a cron line: ${why}.`, FORM);
    if (fields.length < 5 || fields.length > 6) throw refuse(`it has ${fields.length} fields`);
    if (/W/.test(fields[2] ?? '') || line.includes('+')) throw refuse('W and + are not supported');
    this.secondsFirst = [...fields.slice(5), ...fields.slice(0, 5)].join(' ');
    let pattern: CronPattern;
    try {
      pattern = new CronPattern(this.secondsFirst, undefined, { sloppyRanges: true });
    } catch (error) {
      throw refuse(messageOf(error).replace(/^CronPattern: (Syntax error, )?|\.$/g, ''));
    }
    const { month, day, dayOfWeek, lastDayOfMonth, starDOM, starDOW } = pattern;
    this.#dates = { month, day, dayOfWeek, lastDayOfMonth, starDOM, starDOW };
    this.#hours = chosen(pattern.hour);
    this.#minutes = chosen(pattern.minute);
    this.#seconds = chosen(pattern.second);
    this.keepsPace = this.#hours.length === 24 || this.#minutes.length === 60 || line.startsWith('*');
  }

  /** How many of a day's times are at or before `sinceMidnightMs`. */
  timesUpTo(sinceMidnightMs: number): number {
    const total = Math.floor(sinceMidnightMs / 1000);
    const [hour, minute] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
    const perMinute = this.#seconds.length;
    const inHours = countBelow(this.#hours, hour) * this.#minutes.length * perMinute;
    if (!this.#hours.includes(hour)) return inHours;
    const inMinutes = inHours + countBelow(this.#minutes, minute) * perMinute;
    return this.#minutes.includes(minute) ? inMinutes + countBelow(this.#seconds, (total % 60) + 1) : inMinutes;
  }

  /** A day's time by its index, in milliseconds since midnight. Infinity past the last. */
  timeAt(index: number): number {
    const minuteIndex = Math.floor(index / this.#seconds.length);
    const hour = this.#hours[Math.floor(minuteIndex / this.#minutes.length)] ?? Infinity;
    const minute = this.#minutes[minuteIndex % this.#minutes.length] ?? 0;
    return ((hour * 60 + minute) * 60 + (this.#seconds[index % this.#seconds.length] ?? 0)) * 1000;
  }

  matchesDay(midnightMs: number): boolean {
    const { month, day, dayOfWeek, lastDayOfMonth, starDOM, starDOW } = this.#dates;
    const date = new Date(midnightMs);
    if (!month[date.getUTCMonth()]) return false;
    const endsMonthWithin = (days: number): boolean => new Date(midnightMs + days * DAY_MS).getUTCDate() <= days;
    const byDate = Boolean(day[date.getUTCDate() - 1]) || (lastDayOfMonth && endsMonthWithin(1));
    if (starDOW) return byDate;
    const bits = (1 << Math.floor((date.getUTCDate() - 1) / 7)) | (endsMonthWithin(7) ? LAST_OF_MONTH_BIT : 0);
    return ((dayOfWeek[date.getUTCDay()] ?? 0) & bits) !== 0 || (!starDOM && byDate);
  }

  nextWall(afterWallMs: number): number | undefined {
    const todayMs = Math.floor(afterWallMs / DAY_MS) * DAY_MS;
    const laterTodayMs = this.timeAt(this.timesUpTo(afterWallMs - todayMs));
    if (laterTodayMs < DAY_MS && this.matchesDay(todayMs)) return todayMs + laterTodayMs;
    for (let dayMs = todayMs + DAY_MS; dayMs < todayMs + SEARCH_MS; dayMs += DAY_MS)
      if (this.matchesDay(dayMs)) return dayMs + this.timeAt(0);
    return undefined;
  }
}
