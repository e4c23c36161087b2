import { likelyMeant } from '@agent-cpr/protocol';
import { Cache } from './cache.ts';
import { badSchedule, DAY_MS } from './types.ts';

const DAYS_CACHED = 4000;
/** Intl takes more than IANA's names: offsets, in newer versions of Node only, and letters such as BST, for Bangladesh. */
const NOT_IANA = /^[^a-z]|^(?!gmt|uct|[cemw]et|[emh]st|prc|ro[ck])[a-z]{3}$/i;
const zones = new Cache<string, Zone>(1000);

/** One UTC day. No zone moves its clocks twice in a day. */
interface Day {
  offsetBeforeMs: number;
  offsetAfterMs: number;
  /** Infinity when the clocks do not move. */
  changeMs: number;
}

/** A time zone. A "wall" time is what its clocks show, counted as if that were UTC. */
export class Zone {
  readonly name: string;
  readonly #format: Intl.DateTimeFormat | undefined;
  readonly #days = new Cache<number, Day>(DAYS_CACHED);

  constructor(typed: string) {
    // Intl costs megabytes, which a mesh that keeps to UTC need not pay.
    this.#format = typed.toUpperCase() === 'UTC' ? undefined : offsetFormat(typed);
    const resolved = this.#format?.resolvedOptions().timeZone ?? 'UTC';
    // Intl answers with old names, such as Europe/Kiev for Europe/Kyiv.
    this.name = resolved.toLowerCase() === typed.toLowerCase() ? resolved : typed;
  }

  offsetAt(ms: number): number {
    if (!this.#format) return 0;
    const day = this.#day(Math.floor(ms / DAY_MS));
    return ms < day.changeMs ? day.offsetBeforeMs : day.offsetAfterMs;
  }

  /** The first instant in (afterMs, untilMs] at which the clocks move. */
  changeIn(afterMs: number, untilMs: number): number | undefined {
    if (!this.#format) return undefined;
    for (let index = Math.floor(afterMs / DAY_MS); index * DAY_MS < untilMs; index += 1) {
      const { changeMs } = this.#day(index);
      if (changeMs > afterMs && changeMs <= untilMs) return changeMs;
    }
    return undefined;
  }

  /** The latest wall time shown so far, which is ahead of the clock while an hour repeats. */
  wallReachedBy(ms: number): number {
    const lastBeforeChangeMs = (this.changeIn(ms - DAY_MS, ms) ?? ms) - 1;
    return Math.max(ms + this.offsetAt(ms), lastBeforeChangeMs + this.offsetAt(lastBeforeChangeMs));
  }

  /** When the clocks first show this time, or jump over it. */
  instantOf(wallMs: number): number {
    const earlyMs = wallMs - this.offsetAt(wallMs - DAY_MS);
    const changeMs = this.changeIn(wallMs - DAY_MS, earlyMs);
    return changeMs === undefined ? earlyMs : Math.max(changeMs, wallMs - this.offsetAt(changeMs));
  }

  #day(index: number): Day {
    return this.#days.get(index, this.#measureDay);
  }

  readonly #measureDay = (index: number): Day => {
    let [lowMs, highMs] = [index * DAY_MS, (index + 1) * DAY_MS];
    const [offsetBeforeMs, offsetAfterMs] = [this.#measure(lowMs), this.#measure(highMs)];
    if (offsetBeforeMs === offsetAfterMs) return { offsetBeforeMs, offsetAfterMs, changeMs: Infinity };
    while (highMs - lowMs > 1) {
      const middleMs = Math.floor((lowMs + highMs) / 2);
      if (this.#measure(middleMs) === offsetBeforeMs) lowMs = middleMs;
      else highMs = middleMs;
    }
    return { offsetBeforeMs, offsetAfterMs, changeMs: highMs };
  };

  #measure(ms: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT([+−-])(\d\d):(\d\d)/.exec(this.#format?.format(ms) ?? '') ?? [];
    return (sign === '+' ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  }
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  if (!NOT_IANA.test(timeZone))
    try {
      return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    } catch {
      // Refused below, with a suggestion.
    }
  const known = Intl.supportedValuesOf('timeZone');
  const city = `/${timeZone.toLowerCase().replaceAll(' ', '_')}`;
  const meant = known.find((name) => name.toLowerCase().endsWith(city)) ?? likelyMeant(timeZone, known);
  throw badSchedule(
    `"${timeZone}" is not a time zone.`,
    meant ? `Did you mean ${meant}?` : 'Use an IANA name, such as Europe/Berlin or UTC.',
  );
}

/** Throws a MeshError for a name that is no zone. */
export function zoneNamed(name: string = 'UTC'): Zone {
  return zones.get(name.trim(), (typed) => new Zone(typed));
}
