import { CronLine } from './cron-line.ts';
import { cronInWords } from './cron-words.ts';
import { badSchedule, DAY_MS, type Schedule, type Slots } from './types.ts';
import type { Zone } from './zone.ts';

/** Slots of one day with no clock change among them: `firstMs`, then the line's times from `from` up to `to`. */
interface Stretch {
  firstMs: number;
  midnightMs: number;
  from: number;
  to: number;
}

/**
 * croner parses the line, but does not step through it: asked just after the clocks have jumped,
 * it leaves out a skipped time that it gives when asked just before.
 */
export class CronSchedule implements Schedule {
  readonly isOneShot = false;
  readonly #line: CronLine;
  readonly #zone: Zone;
  #words: string | undefined;

  constructor(line: string, zone: Zone) {
    this.#line = new CronLine(line);
    this.#zone = zone;
    if (this.#line.nextWall(Date.UTC(2000, 0)) === undefined)
      throw badSchedule(
        `"${line}" never fires: no such date exists.`,
        'Check its day and month. A day of L is the last of the month.',
      );
  }

  get inWords(): string {
    this.#words ??= `${cronInWords(this.#line.secondsFirst)} (${this.#zone.name})`;
    return this.#words;
  }

  next(afterMs: number): number | undefined {
    if (!Number.isFinite(afterMs)) return undefined;
    if (this.#line.keepsPace) return this.#nextShown(Math.floor(afterMs));
    const wallMs = this.#line.nextWall(this.#zone.wallReachedBy(afterMs));
    return wallMs === undefined ? undefined : this.#zone.instantOf(wallMs);
  }

  between(afterMs: number, untilMs: number, keep: number): Slots {
    const stretches: Stretch[] = [];
    let count = 0;
    for (let firstMs = this.next(afterMs); firstMs !== undefined && firstMs <= untilMs;) {
      const offsetMs = this.#zone.offsetAt(firstMs);
      const midnightMs = Math.floor((firstMs + offsetMs) / DAY_MS) * DAY_MS - offsetMs;
      const endMs = Math.min(untilMs, (this.#zone.changeIn(firstMs, midnightMs + DAY_MS) ?? midnightMs + DAY_MS) - 1);
      const from = this.#line.timesUpTo(firstMs - midnightMs);
      const to = this.#line.matchesDay(midnightMs + offsetMs) ? this.#line.timesUpTo(endMs - midnightMs) : from;
      stretches.push({ firstMs, midnightMs, from, to });
      count += 1 + to - from;
      firstMs = this.next(endMs);
    }
    const latest: number[] = [];
    for (const { firstMs, midnightMs, from, to } of stretches.toReversed()) {
      for (let index = to - 1; index >= from && latest.length < keep; index -= 1)
        latest.push(midnightMs + this.#line.timeAt(index));
      if (latest.length < keep) latest.push(firstMs);
    }
    return { first: stretches[0]?.firstMs, latest: latest.reverse(), count };
  }

  /** The next instant at which the clocks show a matching time, be it for the second time. */
  #nextShown(afterMs: number): number | undefined {
    const offsetMs = this.#zone.offsetAt(afterMs + 1);
    const wallMs = this.#line.nextWall(afterMs + offsetMs);
    if (wallMs === undefined) return undefined;
    const changeMs = this.#zone.changeIn(afterMs + 1, wallMs - offsetMs);
    return changeMs === undefined ? wallMs - offsetMs : this.#nextShown(changeMs - 1);
  }
}
