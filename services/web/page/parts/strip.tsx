import { formatDuration } from '@agent-cpr/protocol';
import type { VNode } from 'preact';
import type { Strip } from '#api';
import { clockTime, roughly } from '../format.ts';
import { useNowMs } from '../live/clock.ts';
import { toneOf } from '../tone.ts';

type Span = Strip[number];
const WIDTH = 1000;
/** An outage of seconds must still be seen. */
const SPAN_WIDTH_MIN = 8;
const HEIGHTS: Record<Span['state'], number> = { unknown: 2, stopped: 5, up: 8, degraded: 14, down: 20 };

const lengthMs = ({ from, to }: Span): number => Date.parse(to) - Date.parse(from);

function summarise(strip: Strip): string {
  const totalMs = (state: Span['state']): number =>
    strip.reduce((sum, span) => sum + (span.state === state ? lengthMs(span) : 0), 0);
  const trouble = (['down', 'degraded', 'stopped'] as const).filter((state) => totalMs(state) > 0);
  if (trouble[0]) return `${trouble[0]} ${roughly(Math.max(1000, totalMs(trouble[0])))}`;
  return totalMs('up') > 0 ? 'no outage' : 'no record';
}

/** The worse the state, the taller its bar. */
export function DayStrip({ strip }: { strip: Strip }): VNode {
  const nowMs = useNowMs();
  const startMs = Date.parse(strip[0]?.from ?? '');
  const perMs = WIDTH / (Date.parse(strip.at(-1)?.to ?? '') - startMs);
  const summary = summarise(strip);
  return (
    <div class="strip">
      <svg viewBox={`0 0 ${WIDTH} 20`} preserveAspectRatio="none" role="img" aria-label={`Last 24 hours: ${summary}`}>
        {strip
          .toSorted((one, other) => HEIGHTS[one.state] - HEIGHTS[other.state])
          .map((span, index) => {
            const width = Math.max(SPAN_WIDTH_MIN, lengthMs(span) * perMs);
            const x = Math.min((Date.parse(span.from) - startMs) * perMs, WIDTH - width);
            const height = HEIGHTS[span.state];
            return (
              <rect key={index} class={toneOf(span.state)} x={x} y={(20 - height) / 2} width={width} height={height}>
                <title>{`${span.state} from ${clockTime(span.from, nowMs)}, for ${formatDuration(lengthMs(span))}`}</title>
              </rect>
            );
          })}
      </svg>
      <span aria-hidden="true">{summary}</span>
    </div>
  );
}
