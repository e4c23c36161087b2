import { scheduleOf } from '@agent-cpr/jobs';
import { Cron } from 'croner';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const NOW = Date.parse('2027-01-01T12:00Z');
const read = (schedule: string, timezone?: string) => scheduleOf({ schedule, timezone }, NOW)!;
const iso = (ms?: number) => new Date(ms!).toISOString().replace(/(:00)?\.000Z/, '');

function walk(schedule: ReturnType<typeof read>, afterMs: number, untilMs: number) {
  const slots: number[] = [];
  for (let ms = schedule.next(afterMs); ms !== undefined && ms <= untilMs; ms = schedule.next(ms)) {
    if (ms <= (slots.at(-1) ?? afterMs)) throw new Error(`${iso(ms)} is not later than the slot before it`);
    slots.push(ms);
  }
  return slots;
}

describe('spellings', () => {
  test.each([
    ['every 1s', '2027-01-01T12:00:01', 'every second'],
    ['every 120m', '2027-01-01T14:00', 'every 2 hours'],
    ['every 1h30m', '2027-01-01T13:30', 'every 1 hour 30 minutes'],
    [' Every  Hour ', '2027-01-01T13:00', 'every hour'],
    ['every 2 hours', '2027-01-01T14:00', 'every 2 hours'],
    ['every monday 9am', '2027-01-04T08:00', 'at 09:00, only on Monday (Europe/Berlin)'],
    ['every day at 9:00', '2027-01-02T08:00', 'at 09:00 every day (Europe/Berlin)'],
    ['every tues and thursday at 12am', '2027-01-04T23:00', 'at 00:00, only on Tuesday and Thursday (Europe/Berlin)'],
    ['weekdays', '2027-01-03T23:00', 'at 00:00, Monday through Friday (Europe/Berlin)'],
    ['weekdays at 5:30pm', '2027-01-01T16:30', 'at 17:30, Monday through Friday (Europe/Berlin)'],
    ['@daily', '2027-01-01T23:00', 'at 00:00 every day (Europe/Berlin)'],
    ['0 9 * feb MON-fri', '2027-02-01T08:00', 'at 09:00, Monday through Friday, only in February (Europe/Berlin)'],
    ['0 9 15 * mon', '2027-01-04T08:00', 'at 09:00, on day 15 of the month, and on Monday (Europe/Berlin)'],
    ['30 5 * * * 15', '2027-01-02T04:30:15', 'at 05:30:15 every day (Europe/Berlin)'],
    ['0 0 29 2 *', '2028-02-28T23:00', 'at 00:00, on day 29 of the month, only in February (Europe/Berlin)'],
    ['in 30m', '2027-01-01T12:30', 'once, on 2027-01-01 at 13:30 (Europe/Berlin)'],
    ['once in 30m', '2027-01-01T12:30', 'once, on 2027-01-01 at 13:30 (Europe/Berlin)'],
    ['2031-01-01', '2030-12-31T23:00', 'once, on 2031-01-01 at 00:00 (Europe/Berlin)'],
    ['once at 2031-07-01 9:00', '2031-07-01T07:00', 'once, on 2031-07-01 at 09:00 (Europe/Berlin)'],
    ['2031-03-01T09:00:00Z', '2031-03-01T09:00', 'once, on 2031-03-01 at 10:00 (Europe/Berlin)'],
    ['2031-03-01T09:00:00.000000-0530', '2031-03-01T14:30', 'once, on 2031-03-01 at 15:30 (Europe/Berlin)'],
  ])('%s is next due at %s UTC', (typed, next, words) => {
    const schedule = read(typed, 'europe/BERLIN');
    expect([iso(schedule.next(NOW)), schedule.inWords]).toEqual([next, words]);
    expect(schedule.isOneShot).toBe(words.startsWith('once'));
  });

  test.each([
    ['* * * * * */10', 'every 10 seconds'],
    ['*/10 * * * * *', 'every 10 minutes; within that minute, every second'],
    ['0 9 * * * *', 'at 09:00 every day; within that minute, every second'],
    ['0 9 * * * */15', 'at 09:00 every day; within that minute, every 15 seconds'],
    ['0 9,17 * * * 30', 'at 09:00 and 17:00 every day; within that minute, at second 30'],
    ['0 * * * * 5-10', 'every hour; within that minute, at seconds 5 through 10'],
    ['0 9,17 * * * 0', 'at 09:00 and 17:00 every day'],
  ])('the six fields %s are "%s"', (typed, words) => {
    expect(read(typed).inWords).toBe(`${words} (UTC)`);
  });

  test('the zone is UTC when none is given', () => {
    expect([iso(read('0 9 * * *').next(NOW)), read('0 9 * * *').inWords]).toEqual([
      '2027-01-02T09:00',
      'at 09:00 every day (UTC)',
    ]);
  });

  test.each([
    ['30m', 'once or again and again'],
    ['every 0m', 'never fires'],
    ['every 500ms', 'out of range'],
    ['in 99999999999999999999d', 'out of range'],
    ['0 0 30 2 *', 'never fires'],
    ['2031-02-30', 'never fires'],
    ['2031-02-03T25:00', 'never fires'],
    ['61 * * * *', 'minute: 61'],
    ['* * * *', '4 fields'],
    ['0 9 15W * *', 'not supported'],
    ['every monday 13pm', 'not a schedule'],
    ['every month', 'not a schedule'],
    ['@reboot', 'not a schedule'],
    ['', 'not a schedule'],
  ])('"%s" is refused', (typed, why) => expect(() => read(typed)).toThrow(why));

  test('any text is either refused with a next step or has a later slot', () => {
    const word = fc.constantFrom(
      ...'every in at * */5 0 5 31 1-5 , - L 5#2 ? mon 9am 1h 2031-01-01 / 1.5 0/0'.split(' '),
    );
    const words = fc.array(fc.array(word, { minLength: 1, maxLength: 2 }), { maxLength: 6, size: 'max' });
    fc.assert(
      fc.property(words, (parts) => {
        let schedule;
        try {
          schedule = read(parts.map((part) => part.join('')).join(' '));
        } catch (error) {
          return void expect(error).toMatchObject({ name: 'MeshError', nextStep: expect.any(String) });
        }
        expect(schedule.next(NOW)).toBeGreaterThan(NOW);
      }),
      { numRuns: 1000 },
    );
  });

  test('in UTC, cron lines fall when croner says they do', () => {
    const of = fc.constantFrom<string>;
    const line = fc.tuple(
      of('*', '0', '*/7', '10-20/5,59'),
      of('*', '0', '9-17', '*/5'),
      of('*', '1', '13,28', 'L', '*/10'),
      of('*', '2', 'jun-aug'),
      of('*', '0', '7', 'mon-fri', '5#2', '1L'),
    );
    fc.assert(
      fc.property(line, fc.nat(1500 * 1440), (parts, minutes) => {
        const afterMs = NOW + minutes * MINUTE;
        const expected = new Cron(parts.join(' '), { utcOffset: 0 }).nextRun(new Date(afterMs));
        expect(iso(read(parts.join(' ')).next(afterMs))).toBe(iso(expected?.getTime()));
      }),
      { numRuns: 300 },
    );
  });
});

describe('when the clocks move', () => {
  const ZONES = [
    ...['Europe/Berlin', 'Europe/Dublin', 'America/New_York', 'America/St_Johns', 'America/Havana', 'America/Santiago'],
    ...[
      'America/Nuuk',
      'Australia/Lord_Howe',
      'Australia/Adelaide',
      'Pacific/Chatham',
      'Antarctica/Troll',
      'Africa/Cairo',
    ],
  ];
  const changes = ZONES.flatMap((zone) => {
    const format = new Intl.DateTimeFormat('sv', { timeZone: zone, dateStyle: 'short', timeStyle: 'medium' });
    const wallOf = (ms: number) => Date.parse(`${format.format(ms).replace(' ', 'T')}Z`);
    return Array.from({ length: 365 }, (_, day) => Date.UTC(2025, 0, 1 + day))
      .filter((ms) => wallOf(ms + DAY) - wallOf(ms) !== DAY)
      .map((dayMs) => ({ zone, dayMs, wallOf }));
  });
  const change = fc.constantFrom(...changes);

  test('a skipped time runs as the clocks jump, and a repeated time runs the first time', () => {
    const schedule = read('30 2 * * *', 'Europe/Berlin');
    const around = (date: string) => walk(schedule, Date.parse(date), Date.parse(date) + 2 * DAY).map(iso);
    expect(around('2026-03-29')).toEqual(['2026-03-29T01:00', '2026-03-30T00:30']);
    expect(around('2026-10-25')).toEqual(['2026-10-25T00:30', '2026-10-26T01:30']);
  });

  test('a daily job runs once each day, as soon as the clocks have reached its time', () => {
    expect(changes).toHaveLength(2 * ZONES.length);
    for (const { zone, dayMs, wallOf } of changes)
      for (const hour of [23, 0, 1, 2, 3])
        for (const minute of [0, 15, 45]) {
          const dues = [-2, -1, 0, 1, 2].map((days) => dayMs + days * DAY + hour * HOUR + minute * MINUTE);
          const firstMs = dues[0]! - (wallOf(dayMs - 2 * DAY) - (dayMs - 2 * DAY));
          const slots = walk(read(`${minute} ${hour} * * *`, zone), firstMs - 1, firstMs + 4.5 * DAY);
          const reached = slots.map((ms, day) => wallOf(ms) >= dues[day]! && wallOf(ms - 1000) < dues[day]!);
          expect(reached, `${zone} ${hour}:${minute}`).toEqual([true, true, true, true, true]);
        }
  });

  test.each([
    ['* * * * *', MINUTE],
    ['*/15 * * * *', 15 * MINUTE],
    ['0 * * * *', HOUR],
  ])('%s keeps its pace', (line, paceMs) => {
    for (const { zone, dayMs } of changes) {
      const slots = walk(read(line, zone), dayMs - HOUR, dayMs + DAY + HOUR);
      const odd = slots
        .slice(1)
        .map((ms, index) => ms - slots[index]!)
        .filter((gapMs) => gapMs !== paceMs);
      // Where the clocks move by half an hour, so does the full hour.
      expect(odd, zone).toEqual(zone.endsWith('Lord_Howe') && paceMs === HOUR ? [90 * MINUTE] : []);
    }
  });

  test('next and between give the same slots from wherever they are asked', () => {
    const line = fc.constantFrom(
      '30 2 * * *',
      '0,30 0-3,23 * * *',
      '*/20 * * * *',
      '*/10 1,2 * * 0',
      '15,45 23 * * 6',
      '0 */2 * * * 5,10',
      'every 50m',
    );
    const offset = fc.oneof(
      fc.nat(2 * DAY),
      fc.nat(192).map((quarters) => quarters * 15 * MINUTE),
    );
    fc.assert(
      fc.property(change, line, offset, offset, fc.nat(9), ({ zone, dayMs }, schedule, fromMs, spanMs, keep) => {
        const subject = scheduleOf({ schedule, timezone: zone }, 0)!;
        const afterMs = dayMs - DAY + fromMs;
        const later = walk(subject, dayMs - 2 * DAY, dayMs + 9 * DAY).filter((ms) => ms > afterMs);
        const slots = later.filter((ms) => ms <= afterMs + spanMs);
        expect(subject.next(afterMs)).toBe(later[0]);
        expect(subject.between(afterMs, afterMs + spanMs, keep)).toEqual({
          first: slots[0],
          count: slots.length,
          latest: keep ? slots.slice(-keep) : [],
        });
      }),
      { numRuns: 1000 },
    );
  });
});

test.each(['every 1s', '* * * * * *'])('a year of "%s" is counted exactly', (schedule) => {
  const endMs = NOW + 365 * DAY;
  expect(read(schedule, 'Europe/Berlin').between(NOW, endMs, 2)).toEqual({
    first: NOW + 1000,
    latest: [endMs - 1000, endMs],
    count: 365 * 86_400,
  });
});

test('a one-shot has one slot', () => {
  const schedule = read('in 1h');
  expect(schedule.between(NOW, NOW + HOUR, 5)).toEqual({ first: NOW + HOUR, latest: [NOW + HOUR], count: 1 });
  expect([schedule.next(NOW + HOUR), schedule.between(NOW + HOUR, NOW + DAY, 5).count]).toEqual([undefined, 0]);
});
