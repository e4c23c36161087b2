import { DAY_MS } from './types.ts';

const UNITS = [
  { word: 'week', ms: 7 * DAY_MS, typed: /^(w|wks?|weeks?)$/ },
  { word: 'day', ms: DAY_MS, typed: /^(d|days?)$/ },
  { word: 'hour', ms: 3_600_000, typed: /^(h|hrs?|hours?)$/ },
  { word: 'minute', ms: 60_000, typed: /^(m|mins?|minutes?)$/ },
  { word: 'second', ms: 1000, typed: /^(s|secs?|seconds?)$/ },
  { word: 'millisecond', ms: 1, typed: /^ms$/ },
];

const NICKNAMES = new Map([
  ['hourly', '0 * * * *'],
  ['daily', '0 0 * * *'],
  ['midnight', '0 0 * * *'],
  ['weekly', '0 0 * * 0'],
  ['monthly', '0 0 1 * *'],
  ['yearly', '0 0 1 1 *'],
  ['annually', '0 0 1 1 *'],
]);

const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const DAY_GROUPS = new Map([
  ['day', '*'],
  ['daily', '*'],
  ['weekday', '1-5'],
  ['weekend', '0,6'],
]);

/** Reads "90s", "1h30m", "2 hours and 5 minutes" or "hour", in lower case. */
export function lengthMsOf(text: string): number | undefined {
  const counted = text.replace(/^(an? )?(?=[a-z]{3,}$)/, '1');
  const parts = [...counted.matchAll(/(\d+(?:\.\d+)?) ?([a-z]+)(?:,? (?:and )?)?/gy)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== counted) return undefined;
  const ms = parts.reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNITS.find(({ typed }) => typed.test(unit))?.ms ?? NaN),
    0,
  );
  return Number.isNaN(ms) ? undefined : Math.round(ms);
}

/** Exact, as in "1 hour 30 minutes". */
export function lengthInWords(lengthMs: number): string {
  return UNITS.flatMap(({ word, ms }, index) => {
    const count = Math.floor((lengthMs % (UNITS[index - 1]?.ms ?? Infinity)) / ms);
    return count === 0 ? [] : [`${count} ${word}${count === 1 ? '' : 's'}`];
  }).join(' ');
}

/** The cron line for "@daily", "every monday 9am" or "weekdays at 17:30", in lower case. */
export function cronLineOf(text: string): string | undefined {
  const nicknamed = NICKNAMES.get(text.replace(/^@/, ''));
  if (nicknamed) return nicknamed;
  const [, days = '', time = 'midnight'] =
    /^(?:every |on )?([a-z][a-z, -]*?)(?:,? (?:at )?(\d.*|noon|midnight))?$/.exec(text) ?? [];
  const weekdays = days.split(/,? and |, ?| (?!to )(?<! to )/).map(weekdayFieldOf);
  const clock = clockFieldsOf(time);
  return clock && weekdays.every(Boolean) ? `${clock} * * ${weekdays.join(',')}` : undefined;
}

function weekdayFieldOf(typed: string): string | undefined {
  const ends = typed.split(/-| to /).map((word) => word.replace(/s$/, ''));
  const [first = -1, last = first] = ends.map((word) =>
    WEEKDAYS.findIndex((day) => word.length >= 3 && day.startsWith(word)),
  );
  if (first < 0 || last < 0 || ends.length > 2) return DAY_GROUPS.get(ends.join('-'));
  if (first === last) return String(first);
  return first < last ? `${first}-${last}` : `${first}-6,0-${last}`;
}

function clockFieldsOf(time: string): string | undefined {
  const match = /^(\d\d?)(?:[:.]([0-5]\d))? ?(am|pm)?$/.exec(time.replace('noon', '12').replace('midnight', '0'));
  if (!match) return undefined;
  const [hour, minute, half] = [Number(match[1]), Number(match[2] ?? 0), match[3]];
  if (half ? hour < 1 || hour > 12 : hour > 23) return undefined;
  return `${minute} ${half ? (hour % 12) + (half === 'pm' ? 12 : 0) : hour}`;
}
